"""`--env` works also for the variables that are read only as an interpreter starts."""

import json
import subprocess
import sys
import venv

import pytest

from devlint.runtime import commands


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("command", "run"), [(commands.run, None), (commands.verify, "before")])
def test_pythonpath_replaces_the_inherited_one(
    needs_torch, write, capsys, monkeypatch, command, run
):
    monkeypatch.setenv("PYTHONPATH", str(write("name = 'inherited'", "old/extra.py").parent))
    write("name = 'given'", "new/extra.py")
    write("""
        import extra, subprocess, sys
        print(extra.name, any(entry.endswith("old") for entry in sys.path))
        subprocess.run([sys.executable, "-c", "import extra; print(extra.name)"])
    """)
    words = "--backend virtual --env PYTHONPATH=new --output-format json script.py"
    assert command(words.split()) == 0
    report = json.loads(capsys.readouterr().out)
    assert report.get(run, report)["processes"][0]["stdout"] == "given False\ngiven\n"


@pytest.mark.parametrize(
    ("name", "value", "expression"),
    [
        ("PYTHONPATH", "more", "__import__('extra').name"),
        ("PYTHONHASHSEED", "7", "hash('text')"),
        ("PYTHONOPTIMIZE", "1", "__debug__"),
        ("TZ", "XYZ-5", "__import__('time').tzname"),
    ],
)
def test_a_warm_runner_obeys_them_for_one_run(observe, write, name, value, expression):
    write("name = 'found'", "more/extra.py")
    source = f"print({expression})"
    plain = subprocess.check_output([sys.executable, "-c", source], env={name: value}, text=True)
    assert observe(source, environment=((name, value),)).stdout == plain
    assert observe(source).stdout != plain


def test_torch_itself_may_come_from_pythonpath(write, tmp_path, capsys):
    venv.create(tmp_path / "bare", symlinks=True)
    write("", "libraries/torch.py")
    write("print('ran')")
    words = "--backend virtual --python bare/bin/python --env PYTHONPATH=libraries script.py"
    assert commands.run(words.split()) == 0
    assert "| ran" in capsys.readouterr().out
