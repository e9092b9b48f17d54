import json
import shutil
from pathlib import Path

import pytest

from devlint.runtime import commands, render
from devlint.runtime.scenario import Scenario
from devlint.runtime.verification import Rewrite, verify

FIXTURES = Path(__file__).parents[1] / "fixtures"


def replacing(old, new):
    def fixer(paths):
        texts = {path: path.read_bytes() for path in paths}
        return {p: Rewrite(t, t.replace(old, new)) for p, t in texts.items() if old in t}

    return fixer


@pytest.fixture
def verified(virtual, tmp_path):
    return lambda script, old, new: verify(
        virtual, script, Scenario(), replacing(old, new), tmp_path
    )


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("source", "old", "new", "verdict"),
    [
        ("1 / 0", b"0", b"1", "fixed"),
        ("1 / 1", b"0", b"1", "already fine"),
        ("1 / 1", b"1", b"2", "already fine"),
        ("1 / 0", b"1", b"2", "not fixed"),
        ("1 / 0", b"7", b"2", "not fixed"),
        ("1 / 1", b"1", b"0", "broken by the fix"),
        ("import torch; torch.cuda.Wrong()", b"Wrong", b"CUDAGraph", "not supported"),
    ],
)
def test_verdicts(verified, write, source, old, new, verdict):
    assert verified(write(source), old, new).verdict == verdict


def test_changed_output_is_pointed_out(verified, write):
    report = render.verify_text(verified(write("print(1)"), b"1", b"2"), None)
    assert "printed different output" in report


def test_modules_are_rewritten_as_the_run_reaches_them_and_no_file_changes(
    verified, write, tmp_path
):
    write("assert 'bad' == 'good'", "package/first.py")
    write("assert 'bad' == 'good'; print(open(__file__[:-2] + 'txt').read())", "package/later.py")
    write("data beside the module", "package/later.txt")
    write("assert 'bad'", "package/never_imported.py")
    script = write("import package.first, package.later")
    before = contents(tmp_path)
    result = verified(script, b"bad", b"good")
    assert result.verdict == "fixed"
    assert sorted(path.name for path in result.rewrites) == ["first.py", "later.py"]
    assert result.after.stdout == "data beside the module\n"
    assert contents(tmp_path) == before


def test_children_run_the_rewritten_code_too(verified, write):
    worker = write("import sys; print('bad', sys.argv[1:], __name__)", "worker.py")
    script = write(f"""
        import multiprocessing, subprocess, sys
        def work():
            print("bad")
        if __name__ == "__main__":
            child = multiprocessing.get_context("spawn").Process(target=work)
            child.start()
            child.join()
            subprocess.run([sys.executable, "-B", {str(worker.name)!r}, "x"], cwd=sys.path[0])
    """)
    result = verified(script, b"bad", b"good")
    assert result.before.stdout == "bad\nbad ['x'] __main__\n"
    assert result.after.stdout == "good\ngood ['x'] __main__\n"


def test_tracebacks_quote_the_rewritten_line(verified, write):
    result = verified(write("len('old')"), b"len('old')", b"\nint('new')")
    assert "line 2, in <module>\n    int('new')" in result.after.processes[0].stderr


def test_the_command_proves_a_real_fix(needs_torch, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(FIXTURES / "bare-cuda" / "run_labels_go_to_current_gpu.py", "train.py")
    before = contents(tmp_path)
    words = "--backend virtual --expect cuda:1 train.py -- --device cuda:1"
    assert commands.verify(words.split()) == 0
    report = capsys.readouterr().out
    assert "+labels = torch.tensor([0, 1, 1]).to(device)" in report
    assert report.index("failed: mixed-devices") < report.index("passed: ran and met")
    assert report.endswith("verdict: fixed\n")
    assert contents(tmp_path) == before


def test_unsafe_fixes_are_applied_only_on_request(needs_torch, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(FIXTURES / "implicit-gpu" / "run_script_chooses_no_device.py", "train.py")
    words = ["--backend", "virtual", "--gpus", "0", "train.py"]
    assert commands.verify(words) == 1
    assert capsys.readouterr().out.endswith("with --unsafe-fixes.\nverdict: not fixed\n")
    assert commands.verify([*words, "--unsafe-fixes", "--output-format", "json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["verdict"], report["after"]["outcome"]) == ("fixed", "passed")
    assert report["before"]["problems"][0]["category"] == "no-gpu"
