"""Each labelled program gets exactly the findings that its markers declare."""

import re

import pytest

from devlint import Settings, lint_paths, lint_source
from devlint.catalogue import all_rules
from devlint.driver.engine import Analyser
from devlint.project.files import ProjectFiles

from .programs import MARKER, PROGRAMS, labels, unlabelled

each_program = pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)
# The rules with a duty are about the source text, and the front end's tests cover them.
RULES = [rule for rule in all_rules() if rule.duty is None]


@each_program
def test_findings_and_the_safety_of_their_fixes_equal_the_markers(program, tmp_path):
    root = program.stage(tmp_path, unlabelled)
    assert labels(lint_paths([root]), root) == program.expected


@each_program
def test_triage_changes_no_finding(program, tmp_path):
    root = program.stage(tmp_path, unlabelled)

    def findings(triage):
        analyser = Analyser(ProjectFiles(root), Settings(root=root), triage=triage)
        paths = [root / name for name in program.files]
        return [analyser.findings(path, path.read_text("utf-8")) for path in paths]

    assert findings(triage=True) == findings(triage=False)


@pytest.mark.parametrize(
    "program", [each for each in PROGRAMS if len(each.files) > 1], ids=lambda program: program.name
)
def test_a_file_named_alone_has_the_same_findings(program, tmp_path):
    root = program.stage(tmp_path, unlabelled)
    alone = [found for name in program.files for found in lint_paths([root / name])]
    assert labels(alone, root) == program.expected


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_every_rule_has_a_case_that_fires_and_one_that_is_silent(rule):
    own = [program for program in PROGRAMS if program.rule == rule.name]
    assert any(program.is_silent for program in own)
    assert any(label[2] == rule.code for program in own for label in program.expected)


def test_a_case_is_named_for_what_it_expects():
    codes = {rule.name: rule.code for rule in RULES}
    for program in PROGRAMS:
        fires = any(label[2] == codes[program.rule] for label in program.expected)
        assert fires != program.is_silent, program.name
        # A correct program may still earn another rule's warning.
        assert fires or all(label[3] == "warning" for label in program.expected), program.name


def test_no_marker_is_misspelt():
    for program in PROGRAMS:
        for text in program.texts.values():
            assert not re.search(r"#\s*(expect|allow)\b", MARKER.sub("", text)), program.name


@pytest.mark.parametrize("move", ["cuda()", "to('cuda:0')"])
@pytest.mark.parametrize("offers_cpu", [True, False])
def test_message_about_another_gpu_also_gives_the_cpu_path(move, offers_cpu):
    fallback = " if torch.cuda.is_available() else 'cpu'" * offers_cpu
    (finding,) = lint_source(
        "import torch\n"
        "def predict(net, rows, gpu: int):\n"
        f"    net.to(f'cuda:{{gpu}}'{fallback})\n"
        f"    return net(rows.{move})\n"
    )
    assert "when `gpu` is 1" in finding.message
    assert finding.message.endswith("on a host without a GPU it still needs a GPU") == offers_cpu


def test_message_gives_no_value_that_the_flag_would_refuse():
    (finding,) = lint_source(
        "import argparse, torch\n"
        "parser = argparse.ArgumentParser()\n"
        "parser.add_argument('--gpu_id', type=int, default=-1)\n"
        "args = parser.parse_args()\n"
        "net = torch.nn.Linear(4, 4).to('cpu' if args.gpu_id == -1 else f'cuda:{args.gpu_id}')\n"
        "net.load_state_dict(torch.load(args.checkpoint))\n"
    )
    assert "when --gpu_id asks for the CPU" in finding.message


@pytest.mark.parametrize(
    ("use", "effect"),
    [
        ("torch.utils.data.DataLoader(rows, pin_memory=True)", "each takes memory there"),
        ("torch.distributed.barrier()", "may fail or hang"),
    ],
)
def test_message_about_a_missing_pin_gives_the_effect_of_that_call(use, effect):
    (finding,) = lint_source(
        "import torch\n"
        "def work(net, rows, local_rank):\n"
        "    torch.distributed.init_process_group('nccl')\n"
        "    net.to(local_rank)\n"
        f"    return {use}\n"
    )
    assert finding.message.endswith(effect)


def test_the_keywords_of_a_private_method_do_not_lead_round_in_a_circle():
    found = lint_source(
        "import torch\n"
        "class Crop:\n"
        "    def _size(self, **keywords):\n"
        "        return keywords['size'].numpy()\n"
        "    def run(self, **keywords):\n"
        "        return self._size(**keywords)\n"
    )
    assert [(each.line, each.code) for each in found] == [(4, "GPU504")]
