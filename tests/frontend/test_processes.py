"""What only shows with real processes, pipes, signals and terminals."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from devlint.cli import progress

from . import scripted

COMMAND = [sys.executable, scripted.__file__]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
# With a second thread alive, workers are spawned, as they are on macOS and Windows.
SPAWNING = [
    sys.executable,
    "-c",
    "import runpy, threading\n"
    "threading.Thread(target=threading.Event().wait, daemon=True).start()\n"
    f"runpy.run_path({scripted.__file__!r}, run_name='__main__')",
]


def findings(*flags, command=COMMAND):
    done = subprocess.run([*command, "--output-format", "json", *flags], **PIPES)
    assert (done.returncode, done.stderr) == (1, "")
    return json.loads(done.stdout)


@pytest.fixture
def many(project):
    for number in range(40):
        project.write(f"m{number:02}.py", 'x.cuda()\n"cuda:0"\n')
    return project


@pytest.mark.parametrize("command", [COMMAND, SPAWNING], ids=["fork", "spawn"])
def test_a_dead_worker_costs_one_file(many, command):
    expected = [each for each in findings("--no-cache", "-j1") if each["path"] != "m02.py"]
    many.write("m02.py", "DIE\n")
    results = findings("--jobs", "2", command=command)
    (casualty,) = (each for each in results if each["path"] == "m02.py")
    assert casualty["code"] == "GPU901"
    assert "died (Killed" in casualty["message"]
    assert [each for each in results if each is not casualty] == expected


@pytest.mark.parametrize("flags", [["--jobs", "1", "--timeout", "5"], ["--jobs", "2"]])
def test_a_hung_worker_is_stopped_and_costs_one_file(many, flags):
    with_a_short_default = [
        sys.executable,
        "-c",
        "import runpy, devlint.cli.batch\n"
        "devlint.cli.batch.DEFAULT_TIMEOUT = 5\n"
        f"runpy.run_path({scripted.__file__!r}, run_name='__main__')",
    ]
    many.write("m00.py", "HANG\n")
    casualty, *others = findings(*flags, command=with_a_short_default)
    assert (casualty["path"], casualty["code"]) == ("m00.py", "GPU901")
    assert "stopped after 5 s" in casualty["message"]
    assert [each["code"] for each in others] == ["GPU102", "GPU101"] * 39
    with pytest.raises(ProcessLookupError):
        os.kill(int(many.read("m00.py.fifo")), 0)


def test_concurrent_runs_share_a_cache(many):
    runs = [subprocess.Popen([*COMMAND, "-j2"], **PIPES) for _ in range(3)]
    outputs = {run.communicate() for run in runs}
    assert outputs == {(many.run("--jobs", "1").out, "")}
    assert scripted.analysed == []


def test_ctrl_c_is_quiet_and_stops_the_workers(many):
    many.write("m00.py", "HANG\n")
    os.mkfifo("m00.py.fifo")
    run = subprocess.Popen(
        [*COMMAND, "-j2"],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **PIPES,
    )
    worker = int(Path("m00.py.fifo").read_text())
    os.killpg(run.pid, signal.SIGINT)
    assert (*run.communicate(), run.returncode) == ("", "", 130)
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_a_worker_that_is_still_starting_ignores_ctrl_c(many):
    interrupted_at_birth = [
        sys.executable,
        "-c",
        "import os, runpy, signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "os.register_at_fork(after_in_child=lambda: signal.raise_signal(signal.SIGINT))\n"
        f"runpy.run_path({scripted.__file__!r}, run_name='__main__')",
    ]
    assert len(findings("--no-cache", "-j2", command=interrupted_at_birth)) == 80


@pytest.mark.parametrize("flags", [[], ["--diff"], ["rule"], ["--help"]])
def test_a_closed_pipe_is_quiet(many, flags):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *flags], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode in (0, 1)
    assert "Error" not in done.stderr


def test_a_terminal_that_knows_only_ascii(project):
    project.write("é.py", "'中'.cuda()\n")
    done = subprocess.run(COMMAND, env={**os.environ, "PYTHONIOENCODING": "ascii"}, **PIPES)
    assert done.stdout.startswith("\\xe9.py:1:4: error")


@pytest.mark.parametrize(
    ("is_terminal", "patience", "is_shown"),
    [(True, 0, True), (True, 1e9, False), (False, 0, False)],
)
def test_progress_shows_only_on_a_terminal_after_a_wait(
    project, monkeypatch, is_terminal, patience, is_shown
):
    project.write("a.py", "")
    monkeypatch.setattr(progress, "is_terminal", lambda stream: is_terminal)
    monkeypatch.setattr(progress, "_PATIENCE", patience)
    bar = f"\r\x1b[KChecking [{'#' * 24}] 1/1\r\x1b[K"
    assert project.run().err == (bar if is_shown else "")
