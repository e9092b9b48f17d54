"""Each fixture misbehaves as it declares, and its fixed twin does not."""

from pathlib import Path

import pytest

from devlint.catalogue import all_rules
from devlint.runtime.scenario import CannotRun
from devlint.runtime.validation import fixtures

FOLDER = Path(__file__).parents[1] / "fixtures"
FIXTURES = fixtures.discover(FOLDER)
BARE_CUDA = fixtures.load(FOLDER / "bare-cuda" / "run_labels_go_to_current_gpu.py")


@pytest.mark.parametrize(
    ("fixture", "case"),
    [
        pytest.param(fixture, case, id=f"{fixture.name}-{number}")
        for fixture in FIXTURES
        for number, case in enumerate(fixture.cases, start=1)
    ],
)
def test_declared_scenario(virtual, fixture, case):
    if missing := virtual.missing_packages(fixture.needs):
        pytest.skip(f"needs {missing}")
    assert fixtures.check(virtual, fixture, case, fixture.twin).contradiction is None, (
        case.declaration
    )


def test_every_fix_is_shown_to_mend_one_scenario_and_to_keep_another():
    shown = {
        (fixture.rule, "fails" if case.kinds else "works")
        for fixture in FIXTURES
        if fixture.twin not in (None, fixture.path.read_bytes())
        for case in fixture.cases
    }
    # A rule with a duty is about the source text, and its fix edits only comments.
    fixable = [rule.name for rule in all_rules() if rule.fix is not None and rule.duty is None]
    assert fixable
    assert {(name, kind) for name in fixable for kind in ("fails", "works")} - shown == set()


@pytest.mark.parametrize("rule", ["hardcoded-device-index", "bare-cuda", "global-rank-as-device"])
def test_one_gpu_shows_a_fix_whose_program_then_works_on_it(rule):
    shown = {
        (fixture.rule, case.scenario.total_gpus, case.scenario.expect)
        for fixture in FIXTURES
        for case in fixture.cases
        if case.kinds and fixture.twin
    }
    assert (rule, 1, "cuda:0") in shown


@pytest.mark.parametrize(
    ("before", "after", "used_gpu"),
    [("cpu", "cpu", False), ("cuda", "cpu", True), ("cpu", "cuda", True)],
)
def test_whether_a_scenario_used_a_gpu(virtual, write, before, after, used_gpu):
    source = "# works: --gpus 1\nimport torch\nprint(torch.ones(1, device='{}').item())"
    fixture = fixtures.load(write(source.format(before)))
    verdict = fixtures.check(virtual, fixture, fixture.cases[0], source.format(after).encode())
    assert (verdict.contradiction, verdict.used_gpu) == (None, used_gpu)


@pytest.mark.parametrize(
    ("replacement", "complaint"),
    [
        (".cuda(0)", "the fixed program shows mixed-devices"),
        (".cuda(torch.cuda.current_device())", "the fixed program shows mixed-devices"),
        (".cuda().to(device)", "the fixed program shows wrong-device"),
        (".to(args.gpu)", "the fixed program shows exception"),
        (".flip(0).to(device)", "the fix changed the output"),
    ],
)
def test_a_wrong_fix_is_caught(virtual, replacement, complaint):
    wrong = BARE_CUDA.path.read_text().replace(".cuda()", replacement).encode()
    found = [
        fixtures.check(virtual, BARE_CUDA, case, wrong).contradiction for case in BARE_CUDA.cases
    ]
    assert any(complaint in (text or "") for text in found)


def test_a_fix_that_moves_a_random_draw_to_the_gpu_is_caught(virtual, write):
    source = "# works: --gpus 1\nimport torch\ntorch.manual_seed(0)\nprint(torch.randn(2).cuda())"
    fixture = fixtures.load(write(source))
    wrong = source.replace("2).cuda(", "2, device='cuda'").encode()
    assert (
        "changed the output"
        in fixtures.check(virtual, fixture, fixture.cases[0], wrong).contradiction
    )


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("# fails (no-gpu): --gpus 0\nprint(1)", "should show no-gpu, but shows nothing wrong"),
        ("# fails (no-gpu): --gpus 0\n1 / 0", "should show no-gpu, but shows exception"),
        ("# works: --prints 2\nprint(1)", "should work, but shows wrong-output"),
        ("# works: --gpus 1\npass", "prints no result to compare"),
    ],
)
def test_a_false_declaration_is_caught(virtual, write, source, complaint):
    fixture = fixtures.load(write(source))
    assert complaint in fixtures.check(virtual, fixture, fixture.cases[0], None).contradiction


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("# fails: --gpus 1", "write `# fails"),
        ("# fails (explodes): --gpus 1", "unknown kind 'explodes'"),
        ("# works: --gpu 1", "unrecognized arguments"),
        ("# works: --gpus 1 --expect cuda:1", "needs --gpus 2"),
        ("# works: --prints 'open", "closing quotation"),
    ],
)
def test_a_malformed_declaration_names_its_line(write, line, cause):
    with pytest.raises(CannotRun, match=f"script.py:2: .*{cause}"):
        fixtures.load(write(f"import torch\n{line}\n"))
