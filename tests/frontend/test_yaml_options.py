"""Device options in the YAML files that a program names."""

import subprocess
import sys

import pytest

from devlint.source.yaml_keys import MAX_ALIASES, MAX_BYTES, MAX_DEPTH

HEAD = """\
import argparse, os, hydra, torch, yaml
from pathlib import Path
from omegaconf import OmegaConf
def fit(config):
    return torch.ones(1, device="cuda" if torch.cuda.is_available() else "cpu")
"""
PLAIN = HEAD + "fit(yaml.safe_load(open('conf/run.yaml')))\n"
HYDRA = HEAD + "@hydra.main(config_path='conf', config_name='run')\ndef main(cfg):\n    fit(cfg)\n"
SWITCH = "rate: 0.1\nuse_cuda: false\n"


def verdicts(real):
    """The severity of each finding, with its notes in YAML files."""
    found = real.json()
    assert {each["code"] for each in found} <= {"GPU201"}
    return [
        (each["severity"], *(f"{n['path']}:{n['line']}:{n['column']}" for n in notes))
        for each in found
        for notes in [[n for n in each["related"] if n["path"].endswith(".yaml")]]
    ]


@pytest.mark.parametrize(
    "loading",
    [
        "with open('conf/run.yaml') as file:\n    fit(yaml.load(file.read(), yaml.FullLoader))",
        "fit(yaml.safe_load(Path('conf', 'run.yaml').read_text()))",
        "fit(yaml.safe_load((Path(__file__).resolve().parent / 'conf/run.yaml').open()))",
        "fit(OmegaConf.load(Path(__file__).parents[0] / 'conf' / 'run.yaml'))",
        "fit(OmegaConf.load(os.path.join(os.path.dirname(__file__), 'conf', 'run.yaml')))",
        "fit(argparse.Namespace(**yaml.safe_load(open('conf/run.yaml'))))",
        "def read(path='conf/run.yaml'):\n    return OmegaConf.load(path)\nfit(read())",
        "parser = argparse.ArgumentParser()\nparser.add_argument('-c', '--file', "
        "default='conf/run.yaml')\nfit(OmegaConf.load(parser.parse_args().file))",
        "parser = argparse.ArgumentParser()\nparser.add_argument('--file', "
        "default='conf/run.yaml')\nargs = parser.parse_args()\nfit(OmegaConf.load(args.file))",
        "from settings import CONFIG\nfit(CONFIG)",
        "import settings\nfit(settings.read('conf/run.yaml'))",
        "@hydra.main('conf', 'run.yaml')\ndef main(cfg):\n    fit(cfg)",
        "hydra.initialize_config_dir(os.path.abspath('conf'))\nfit(hydra.compose('run'))",
        "from ruamel.yaml.main import YAML\nfit(YAML().load(Path('conf/run.yaml')))",
        "with hydra.initialize(config_path='conf'):\n    fit(hydra.compose(config_name='run'))",
    ],
)
def test_a_key_makes_an_error_and_its_absence_silence(real, loading):
    real.write("train.py", f"{HEAD}{loading}\n")
    real.write(
        "settings.py",
        "import yaml\ndef read(path):\n    return yaml.safe_load(open(path))\n"
        "CONFIG = read('conf/run.yaml')\n",
    )
    # The runs share a cache, which each change of the file has to invalidate.
    unseen = [] if "parser" in loading else [("warning",)]
    assert verdicts(real) == unseen
    real.write("conf/run.yaml", SWITCH)
    assert verdicts(real) == [("error", "conf/run.yaml:2:1")]
    real.write("conf/run.yaml", "rate: 0.1\n")
    assert verdicts(real) == []
    (real.root / "conf/run.yaml").unlink()
    assert verdicts(real) == unseen


def test_a_file_that_the_program_does_not_name_is_no_evidence(real):
    real.write("train.py", PLAIN)
    real.write("conf/run.yaml", "rate: 0.1\n")
    real.write("conf/other.yaml", SWITCH)
    real.write("config.yaml", SWITCH)
    assert verdicts(real) == []


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ("device: cpu", "error"),
        ("a:\n  b: {device: 'cuda:1'}", "error"),
        ("num_gpus: 0", "error"),
        ("gpu: false", "error"),
        ("use_gpu: 0", "error"),
        ("base: &base {no_cuda: true}\nrun: {<<: *base}", "error"),
        ("device: /dev/video0", None),
        ("cpu: 4", "warning"),
        ("_base_: other.yaml", "warning"),
        ("_base_: [other.yaml]", "warning"),
        ("more: !include other.yaml", "warning"),
        ("loop: &loop {again: *loop}", None),
        ("- a\n- b", None),
        ("? [a, b]\n: c", None),
    ],
)
def test_which_keys_count(real, text, severity):
    real.write("train.py", PLAIN)
    real.write("conf/run.yaml", text)
    assert [each[0] for each in verdicts(real)] == [severity] * bool(severity)


@pytest.mark.parametrize(
    ("entry", "path"),
    [
        ("extra", "extra"),
        ("group/extra@here", "group/extra"),
        ("group: extra", "group/extra"),
        ("group@here: extra", "group/extra"),
        ("group: [extra]", "group/extra"),
        ("nested: relative", "nested/inner/extra"),
        ("nested: absolute", "group/extra"),
        ("nested: deep/relative", "nested/inner/extra"),
    ],
)
def test_hydras_defaults_lists_are_followed(real, entry, path):
    real.write("train.py", HYDRA)
    real.write("conf/run.yaml", f"defaults:\n  - _self_\n  - unset: null\n  - {entry}\n")
    real.write("conf/nested/relative.yaml", "defaults:\n  - inner: extra\n")
    real.write("conf/nested/deep/relative.yaml", "defaults:\n  - inner: extra\n")
    real.write("conf/nested/absolute.yaml", "defaults:\n  - /group: extra\n")
    assert verdicts(real) == [("warning",)]
    real.write(f"conf/{path}.yaml", SWITCH)
    assert verdicts(real) == [("error", f"conf/{path}.yaml:2:1")]
    real.write(f"conf/{path}.yaml", "defaults:\n  - /run\n")
    assert verdicts(real) == []


# What Hydra 1.3.8 composes from each: "error" where the result has the switch.
@pytest.mark.parametrize(
    ("defaults", "severity"),
    [
        ("[t: gpu, override t: plain]", None),
        ("[t: plain, override t: gpu]", "error"),
        ("[t: gpu, override t: null]", None),
        ("[t: gpu, experiment: plain]", None),
        ("[t: plain, experiment: plain, override t: gpu]", "error"),
        ("[t@a: gpu, t@b: gpu, override t@b: plain]", "error"),
        ("[t@a: gpu, override t@a: plain]", None),
        ("[optional t: absent]", None),
        ("[optional t: gpu]", "error"),
        ("[t@hydra.job.env_set: gpu]", None),
        ("[hydra: at_the_top]", "error"),
        ("[override hydra/job_logging: disabled]", None),
        ("[t: plain, optional experiment: '${t}']", "warning"),
        ("[t: '???']", "warning"),
        ("[device: plain]", "warning"),
    ],
)
def test_hydras_keywords_and_packages(real, defaults, severity):
    at_the_top = "# @package _global_\n"
    real.write("train.py", HYDRA)
    real.write("conf/run.yaml", f"defaults: {defaults}\n")
    real.write("conf/t/gpu.yaml", SWITCH)
    real.write("conf/t/plain.yaml", "rate: 0.1\n")
    real.write("conf/device/plain.yaml", "name: cpu\n")
    real.write("conf/experiment/plain.yaml", at_the_top + "defaults: [override /t: plain]\n")
    real.write("conf/hydra/at_the_top.yaml", at_the_top + SWITCH)
    assert [each[0] for each in verdicts(real)] == [severity] * bool(severity)


@pytest.mark.parametrize(
    ("name", "header", "read"),
    [
        ("run", "# @package train\n", "config.train.use_cuda"),
        ("small/run", "", "config.small.use_cuda"),
        ("small/run", "\n# @package _global_\n", "config.use_cuda"),
        ("run", "# Any other comment ends the header.\n# @package train\n", "config.use_cuda"),
    ],
)
def test_the_fix_reads_the_key_in_its_package(real, name, header, read):
    real.write("train.py", HYDRA.replace("'run'", repr(name)))
    real.write(f"conf/{name}.yaml", header + SWITCH)
    real.run("--fix", "--unsafe-fixes")
    assert f"available() and {read} else" in real.read("train.py")


@pytest.mark.parametrize(
    ("loading", "severity"),
    [
        ("@hydra.main(config_name='run')\ndef main(cfg):\n    fit(cfg)", "error"),
        ("@hydra.main(config_name='run', version_base=None)\ndef main(c):\n    fit(c)", "warning"),
        ("hydra.initialize(version_base='1.1')\nfit(hydra.compose('run'))", "error"),
        ("hydra.initialize_config_module('conf')\nfit(hydra.compose('run'))", "warning"),
        ("fit(hydra.compose('run'))", "warning"),
        ("hydra.initialize('.')\nfit(hydra.compose('plain', overrides=[]))", None),
        ("hydra.initialize('.')\nfit(hydra.compose('plain', ['+gpu=0']))", "warning"),
    ],
)
def test_where_hydra_looks(real, loading, severity):
    real.write("train.py", f"{HEAD}{loading}\n")
    real.write("run.yaml", SWITCH)
    real.write("plain.yaml", "rate: 0.1\n")
    assert [each[0] for each in verdicts(real)] == [severity] * bool(severity)


@pytest.mark.parametrize(
    ("load", "text", "is_text"),
    [
        ("YAML().load", "use_cuda: no", True),
        ("YAML(typ='safe').load", "use_cuda: Off", True),
        ("YAML().load", "use_cuda: false", False),
        ("YAML().load", "%YAML 1.1\n---\nuse_cuda: no", False),
        ("yaml.safe_load", "use_cuda: no", False),
    ],
)
def test_no_is_text_for_ruamel(real, load, text, is_text):
    real.write("run.yaml", text)
    real.write(
        "train.py",
        f"import torch, yaml\nfrom ruamel.yaml import YAML\nconfig = {load}(open('run.yaml'))\n"
        "torch.ones(1, device='cuda' if config['use_cuda'] else 'cpu')\n",
    )
    assert [each["code"] for each in real.json()] == ["GPU205"] * is_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_is_read_however_it_was_saved(real, encoding, line_end):
    real.write("train.py", PLAIN)
    real.write("conf/run.yaml", "# é\nuse_cuda: no\n".replace("\n", line_end).encode(encoding))
    assert verdicts(real) == [("error", "conf/run.yaml:2:1")]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("use_cuda: [false\n", "not valid YAML"),
        ("use_cuda: *missing\n", "not valid YAML"),
        ('use_cuda: "\\UFFFFFFFF"\n', "not YAML text"),
        (b"use_cuda: \xff\x00\n", "not YAML text"),
        ("# " + "x" * MAX_BYTES, "the limit is 262,144"),
        ("[" * 100_000, f"more than {MAX_DEPTH} levels"),
        (f"a: &a 1\nb: [{'*a, ' * (MAX_ALIASES + 1)}]", "more than 1,000 aliases"),
    ],
    ids=["syntax", "anchor", "escape", "bytes", "size", "depth", "aliases"],
)
@pytest.mark.parametrize("parameter", ["config", "options"])
def test_a_file_that_cannot_be_read_gets_a_note_that_says_why(real, content, reason, parameter):
    real.write("train.py", PLAIN.replace("fit(config)", f"fit({parameter})"))
    real.write("conf/run.yaml", content)
    (found,) = real.json()
    assert (found["code"], found["severity"]) == ("GPU201", "warning")
    assert found["related"][-1]["path"] == "conf/run.yaml"
    assert reason in found["related"][-1]["message"]


def test_aliases_are_not_expanded_and_tags_build_nothing(real):
    levels = (f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(40))
    tag = "made: !!python/object/apply:os.mkdir [made]\n"
    real.write("train.py", PLAIN)
    real.write("conf/run.yaml", f"use_cuda: no\n{tag}a0: &a0 [x]\n{''.join(levels)}")
    assert verdicts(real) == [("error", "conf/run.yaml:1:1")]
    assert not (real.root / "made").exists()


def test_a_key_that_the_code_reads_gets_a_note_too(real):
    real.write("train.py", PLAIN.replace("    return", "    print(config['use_cuda']); return"))
    real.write("conf/run.yaml", SWITCH)
    assert verdicts(real) == [("error", "conf/run.yaml:2:1")]


@pytest.mark.parametrize(
    ("program", "read"), [(PLAIN, 'config["use_cuda"]'), (HYDRA, "config.use_cuda")]
)
def test_the_fix_reads_the_key_and_is_unsafe(real, program, read):
    real.write("train.py", program)
    real.write("conf/run.yaml", SWITCH)
    real.run("--fix")
    assert real.read("train.py") == program
    assert real.found("--fix", "--unsafe-fixes") == []
    assert real.read("train.py") == program.replace("available()", f"available() and {read}")


def test_a_cached_run_does_not_import_yaml(real):
    real.write("train.py", PLAIN)
    real.write("conf/run.yaml", SWITCH)
    command = [sys.executable, "-X", "importtime", "-m", "devlint"]
    cold, warm = (subprocess.run(command, capture_output=True, encoding="utf-8") for _ in range(2))
    assert warm.stdout == cold.stdout
    assert ("yaml.composer" in cold.stderr, "yaml.composer" in warm.stderr) == (True, False)
