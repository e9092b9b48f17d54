"""The command with the real engine."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import devlint
from devlint.source.limits import MAX_BRACKET_DEPTH, MAX_CHAIN

from .notebooks import markdown, notebook, sources
from .programs import BUGGY, MENDED, NO_DEVICE, SETUP_THAT_FORGETS, SETUP_THAT_PINS, WORKER

COMMAND = [sys.executable, "-m", "devlint"]


def test_finds_and_fixes(real):
    real.write("a.py", BUGGY.replace("\n", "\r\n"))
    assert real.found() == ["a.py:6 GPU102"]
    assert real.run("--fix").status == 0
    assert real.read("a.py") == MENDED.replace("\n", "\r\n")


def test_a_file_wide_fix_is_made_once_and_a_second_run_changes_nothing(real):
    real.write("a.py", NO_DEVICE)
    assert real.found("--fix", "--unsafe-fixes") == []
    fixed = real.read("a.py")
    assert fixed.count("is_available()") == 1
    real.run("--fix", "--unsafe-fixes")
    assert real.read("a.py") == fixed


def test_a_notebook_is_fixed_across_cells(real):
    imports, _, *body = NO_DEVICE.splitlines()
    real.write("n.ipynb", notebook(f"%pip install torch\n{imports}", markdown("# Go"), *body))
    assert [finding["cell"] for finding in real.json()] == [3, 4]
    assert real.found("--fix", "--unsafe-fixes") == []
    first, text, model, batch = sources(real.read("n.ipynb"))
    assert first.startswith("%pip install torch\nimport torch\n")
    assert "device = torch.device(" in first + model
    assert (text, batch) == ("# Go", "batch = torch.ones(2, device=device)")


def test_the_env_magic_is_a_mask(real):
    cells = ("%env CUDA_VISIBLE_DEVICES=1", 'import torch\ntorch.ones(1).to("cuda:1")')
    real.write("n.ipynb", notebook(*cells))
    assert [(each["cell"], each["line"], each["code"]) for each in real.json()] == [
        (2, 2, "GPU402")
    ]


def test_the_cache_notices_a_change_in_an_imported_file(real):
    real.write("train.py", WORKER)
    real.write("cluster.py", SETUP_THAT_PINS)
    assert real.json("train.py") == []
    real.write("cluster.py", SETUP_THAT_FORGETS)
    assert [finding["code"] for finding in real.json("train.py")] == ["GPU301"]


def test_findings_are_the_same_by_every_route(real):
    files = {"train.py": WORKER, "cluster.py": SETUP_THAT_FORGETS, "a.py": BUGGY, "b.py": NO_DEVICE}
    for name, text in files.items():
        real.write(name, text)
    expected = real.json("--no-cache", "--jobs", "1")
    in_workers = subprocess.run([*COMMAND, "-j2", "--output-format=json"], capture_output=True)
    assert len(expected) >= 4
    assert json.loads(in_workers.stdout) == expected
    assert real.json() == expected
    assert [each for name in sorted(files) for each in real.json("--no-cache", name)] == expected


def test_a_cached_run_does_not_import_libcst(real):
    real.write("a.py", BUGGY)
    real.write("broken.py", "import torch\nx.cuda(\n")
    cold = real.run().out
    warm = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:]], capture_output=True, encoding="utf-8"
    )
    assert warm.stdout == cold
    assert "devlint.driver.cache" in warm.stderr
    assert "libcst" not in warm.stderr


def test_syntax_newer_than_the_running_python_is_checked_and_fixed(real):
    newer = 'type Pair[T = int] = tuple[T, T]\nname = t"{Pair}"\n'
    real.write("a.py", BUGGY + newer)
    assert real.found("--fix") == []
    assert real.read("a.py") == MENDED + newer


def test_a_syntax_error_is_reported_and_the_run_goes_on(real):
    real.write("a.py", "x = 1\ny = = 2\n")
    real.write("b.py", BUGGY)
    assert real.found() == ["a.py:2 GPU901", "b.py:6 GPU102"]


def test_an_unreadable_file_is_reported_with_the_cause(real, monkeypatch):
    read_bytes = Path.read_bytes

    def refuse(path):
        if path.name == "a.py":
            raise PermissionError(13, "Permission denied")
        return read_bytes(path)

    real.write("a.py", BUGGY)
    # File modes do not stop root, which is who runs the tests in many containers.
    monkeypatch.setattr(Path, "read_bytes", refuse)
    (finding,) = devlint.lint_paths(["a.py"])
    assert (finding.code, finding.message) == (
        "GPU901",
        "the file cannot be read: Permission denied",
    )


def extremes(depth, length):
    return {
        "calls": "f(" * depth + "x.cuda()" + ")" * depth,
        "or": "x.cuda()" + " or x" * length,
        "sum": "x.cuda()" + " + x" * length,
        "attributes": "x.cuda()" + ".t" * length,
        "elif": "if x: x.cuda()\n" + "elif x: pass\n" * length,
    }


@pytest.mark.parametrize(
    ("depth", "length", "is_refused"),
    [(MAX_BRACKET_DEPTH - 10, MAX_CHAIN - 10, False), (20_000, 20_000, True)],
    ids=["within", "far beyond"],
)
def test_input_at_the_limits(real, depth, length, is_refused):
    for name, code in extremes(depth, length).items():
        real.write(f"{name}.py", f"import torch\nx = torch.ones(1)\n{code}\n")
    done = subprocess.run([*COMMAND, "-j1", "--output-format=json"], capture_output=True)
    refusals = [each["message"] for each in json.loads(done.stdout) if each["code"] == "GPU901"]
    assert len(refusals) == 5 * is_refused, refusals
    assert all("more than" in message for message in refusals), refusals
