import json
import subprocess
import sys
import venv

import pytest

from devlint.runtime import commands, render

TWO_GPUS = """
    import torch
    torch.ones(1, device="cuda:1")
    torch.cuda.synchronize()
"""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


def test_the_report_of_a_missed_expectation(needs_torch, write, capsys):
    write(TWO_GPUS)
    assert commands.run(["--expect", "cuda:1", "script.py"]) == 1
    heading, *rest = capsys.readouterr().out.splitlines()
    assert heading.startswith("back end: virtual (simulated on the CPU), torch 2.")
    assert rest == [
        "fell back to virtual GPUs: torch finds 0 real GPUs here",
        "scenario: 1 node, 2 GPUs per node",
        "",
        "process  node  GPU 0                GPU 1                result",
        "main     0     context script.py:3  tensors script.py:2  wrong-device",
        "",
        "script.py:3: wrong-device: main: used GPU 0; expected GPU 1 only",
        "failed: wrong-device",
    ]


def test_json_arguments_and_torchruns_environment(needs_torch, write, capsys):
    write("""
        import os, sys
        names = "RANK LOCAL_RANK GROUP_RANK WORLD_SIZE LOCAL_WORLD_SIZE COLOUR".split()
        print(*map(os.environ.get, names), sys.argv[1:])
    """)
    words = "--ranks 2 --nodes 2 --env COLOUR=red --output-format json script.py -- --gpus 7 -- x"
    assert commands.run(words.split()) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["backend"], report["outcome"]) == ("virtual", "passed")
    assert report["processes"][2]["stdout"] == "2 0 1 4 2 red ['--gpus', '7', '--', 'x']\n"


def test_a_script_sees_what_plain_python_shows_it(needs_torch, write, capsys, monkeypatch):
    monkeypatch.setenv(
        "PYTHONPATH", str(write("import os; os.own = 1", "p/sitecustomize.py").parent)
    )
    script = write("""
        import atexit, os, subprocess, sys
        atexit.register(print, "at exit")
        print(__name__, __file__, sys.argv, sys.path, os.own, "torch" in sys.modules, flush=True)
        subprocess.run([sys.executable, "-c", "import os; print(os.own); 1 / 0"])
    """)
    plain = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert commands.run(["--output-format", "json", str(script)]) == 0
    assert json.loads(capsys.readouterr().out)["processes"][0]["stdout"] == plain.stdout


@pytest.mark.parametrize(
    ("expect", "source", "messages"),
    [
        ("cpu", "torch.cuda.current_device()", []),
        ("cpu", "torch.cuda.set_device(1)", ["used GPU 1; expected the CPU only"]),
        ("cuda:1", "torch.cuda.set_device(1)", ["put no tensor on GPU 1"]),
        ("local-rank", "torch.ones(1).cuda()", []),
    ],
)
def test_expectations(observe, expect, source, messages):
    seen = observe(f"import torch\n{source}", expect=expect)
    assert [problem.message for problem in seen.problems] == messages


def test_tracebacks_hold_none_of_devlints_frames(observe):
    seen = observe("import torch\ntorch.ones(2).cuda() + torch.ones(2)")
    assert "script.py" in seen.processes[0].stderr
    assert "agent" not in render.run_text(seen)


def test_a_syntax_error_is_the_scripts_failure(observe):
    [problem] = observe("pass\ndef (:").problems
    assert (problem.line.number, problem.message) == (2, "SyntaxError: invalid syntax")


def test_long_and_binary_output_is_cut_down_in_the_report(observe):
    seen = observe("import os\nos.write(1, (b'\\xff\\x1b[2J' + b'x' * 999 + b'\\n') * 99)")
    report = render.run_text(seen)
    assert len(report) < 8000
    assert "\x1b" not in report


def test_not_supported_exits_2(needs_torch, write, capsys):
    write("import torch\ntorch.cuda.CUDAGraph()")
    assert commands.run(["script.py"]) == 2
    assert "script.py:2: not-supported: main: CUDA graphs" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("absent.py", "absent.py: No such file"),
        (".", "Is a directory"),
        ("script.py --epochs 2", "put the script's own after --"),
        ("--gpus -1 script.py", "--gpus must be from 0"),
        ("--ranks 0 script.py", "--ranks must be at least 1"),
        ("--nodes 9 --ranks 9 script.py", "at most 64"),
        ("--timeout nan script.py", "--timeout must be a positive"),
        ("--expect gpu script.py", "must be cpu, cuda:N or local-rank"),
        ("--expect cuda:2 script.py", "needs --gpus 3"),
        ("--env RED script.py", "NAME=VALUE"),
        ("--python absent/python script.py", "no such executable"),
        ("--python false script.py", "does not work as Python 3.10 or newer"),
        ("--backend cuda script.py", "torch finds 0 real GPUs"),
    ],
)
def test_what_cannot_be_run_exits_2_with_the_cause(needs_torch, write, capsys, words, cause):
    write("open('ran', 'w')")
    assert commands.run(words.split()) == 2
    captured = capsys.readouterr()
    assert cause in captured.err
    assert captured.out == ""


def test_another_python_needs_torch_but_not_devlint(write, tmp_path, capsys):
    venv.create(tmp_path / "bare", symlinks=True)
    write("import importlib.util\nprint('devlint:', importlib.util.find_spec('devlint'))")
    words = ["--python", "bare/bin/python", "script.py"]
    assert commands.run(words) == 2
    assert f"{tmp_path}/bare/bin/python -m pip install torch" in capsys.readouterr().err
    next(tmp_path.glob("bare/lib/*/site-packages")).joinpath("torch.py").touch()
    assert commands.run(words) == 0
    assert "devlint: None" in capsys.readouterr().out


def test_without_torch_the_error_names_the_extra(write, tmp_path, capsys, monkeypatch):
    venv.create(tmp_path / "bare", symlinks=True)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "bare/bin/python"))
    assert commands.run([str(write(""))]) == 2
    assert "-m pip install '.[verify]'" in capsys.readouterr().err
