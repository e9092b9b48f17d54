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
def verified(virtual, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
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


def test_a_change_of_output_is_a_failure_that_a_clock_does_not_hide(verified, write):
    script = write("import time\nprint(time.time_ns())\nprint(8)\nprint(time.time(), 'rows', 8)")
    result = verified(script, b"8", b"256")
    assert result.verdict == "changed by the fix"
    assert [change.after.split()[-1] for change in result.changes] == ["256", "256"]
    assert "main, stdout: - 8\n  main, stdout: + 256\n" in render.verify_text(result, None)
    report = render.verify_json(result)
    assert report["output_changed"] is True
    assert report["changes"][0] == {
        "process": "main",
        "stream": "stdout",
        "before": "8",
        "after": "256",
    }


def test_what_differs_without_the_fix_is_not_its_fault(verified, write):
    script = write("""
        import logging, secrets, time, torch
        print(time.time_ns(), torch.rand(2))
        print("run", secrets.token_urlsafe())
        logging.basicConfig(format="%(asctime)s %(module)s:%(lineno)d %(message)s")
        logging.error("done")
    """)
    result = verified(script, b"import logging", b"import os\nimport logging")
    assert (result.verdict, result.output_changed) == ("already fine", True)


def test_output_may_change_with_the_devices(verified, write):
    script = write("import torch; print(torch.ones(1, device='cuda:0'))")
    result = verified(script, b"cuda:0", b"cuda:1")
    assert result.verdict == "already fine"
    assert "on different devices" in render.verify_text(result, None)


RESUMES = """
    import os
    if not os.path.exists({0!r}):
        open({0!r}, "w").close()
        raise RuntimeError("no fix mends this")
    "old"
"""


def test_the_fixed_run_does_not_resume_from_the_first(verified, write):
    assert verified(write(RESUMES.format("done")), b'"old"', b'"new"').verdict == "not fixed"


@pytest.mark.parametrize("source", [RESUMES, 'open({0!r}, "x"); "old"'])
def test_a_file_left_outside_the_project_earns_no_verdict(
    verified, write, tmp_path_factory, source
):
    script = write(source.format(str(tmp_path_factory.mktemp("outside") / "done")))
    result = verified(script, b'"old"', b'"new"')
    assert result.verdict == "inconclusive"
    assert "== repeated ==" in render.verify_text(result, None)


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


def test_the_command_fails_on_a_change_and_protects_what_it_is_told_to(
    needs_torch, write, tmp_path, monkeypatch, capsys
):
    (tmp_path / "out").mkdir()
    script = write(
        """
        import sys, torch
        open(sys.argv[1] + "/log", "x")
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        print(256 if device == "cuda" else 8)
        """,
        "project/train.py",
    )
    monkeypatch.chdir(script.parent)
    words = "--backend virtual --unsafe-fixes --protect ../out train.py --"
    assert commands.verify([*words.split(), str(tmp_path / "out")]) == 1
    assert capsys.readouterr().out.endswith("stdout: + 256\nverdict: changed by the fix\n")
    assert list(contents(tmp_path)) == [script]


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
