"""The command keeps what ran, however it ends."""

import os
import select
import signal
import subprocess
import sys
import textwrap
from pathlib import Path
from types import SimpleNamespace

import pytest

from devlint.runtime.validation import __main__ as validation_main
from devlint.runtime.validation import jobs, records, table, workers
from devlint.runtime.validation.__main__ import main

ROOT = Path(__file__).parents[2]
WORKS = "# works: --gpus 1\nimport torch\nprint(torch.ones(1).cuda().item())\n"
FAILS = "# works: --gpus 1\nraise ValueError('wrong on purpose')\n"
WAITS = "# works: --timeout 3600\nimport time\npipe = open({!r}, 'w')\ntime.sleep(3600)\n"
KILLS_RUNNER = "import os, signal, time\nos.kill(os.getppid(), signal.SIGKILL)\ntime.sleep(3600)\n"
VIRTUAL = ["--backend", "virtual", "--jobs", "1"]

pytestmark = pytest.mark.usefixtures("needs_torch")


@pytest.fixture
def checkout(tmp_path, write, monkeypatch):
    """Makes a checkout of these fixtures, which run in the order given, and no probes."""
    write("Before\n<!-- generated -->\n<!-- end -->\nAfter\n", "docs/validation.md")
    monkeypatch.setattr(jobs.probes, "discover", list)
    monkeypatch.setattr(jobs.operand_probes, "discover", list)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    monkeypatch.chdir(tmp_path)

    def make(*sources):
        for number, source in enumerate(sources):
            write(source, f"tests/fixtures/some-rule/case_{number}.py")

    return make


def outcomes(path="out.json"):
    return [result.outcome for result in records.read(Path(path)).results]


def test_the_command_writes_a_record_and_the_table(checkout, write):
    checkout("# fails (exception): --gpus 1\n1 / 0", "# needs: absent_package\n" + WORKS)
    write(WORKS, "tests/fixtures/some-rule/case_0.fixed.py")
    assert main(VIRTUAL) == 0
    [path] = table.RECORDS.iterdir()
    record = records.read(path)
    assert (record.format, record.backend, record.real_hardware) == (2, "virtual", False)
    assert [(result.outcome, result.detail) for result in record.results] == [
        ("passed", None),
        ("not run", "needs absent_package"),
    ]
    page = table.PAGE.read_text()
    assert "| `some-rule` | validated (1 of 1, 1 using a GPU) | not yet |" in page
    assert "No run on real GPUs is recorded" in page


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_signal_loses_nothing_that_ran_and_leaves_no_process(checkout, tmp_path, ending):
    os.mkfifo("pipe")
    checkout(WORKS, FAILS, WAITS.format(str(tmp_path / "pipe")), WORKS)
    options = [*VIRTUAL, "--only", "some-rule", "--record", "out.json"]
    with subprocess.Popen(
        [sys.executable, "-m", "devlint.runtime.validation", *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # A shell has its background jobs ignore SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        assert any("wrong on purpose" in line for line in command.stdout)
        with open("pipe") as pipe:  # It opens as the third fixture runs, and closes as that dies.
            command.send_signal(ending)
            rest = command.stdout.read()
            assert select.select([pipe], [], [], 600)[0]
    assert outcomes() == ["passed", "failed", "unfinished", "unfinished"]
    if ending != signal.SIGKILL:
        *_, failure, totals, last = rest.splitlines()
        assert "wrong on purpose" in failure
        assert totals.endswith("1 passed, 1 failed, 0 not run, 2 unfinished")
        assert (last, command.returncode) == ("interrupted", 130)


def test_the_deadline_ends_the_run(checkout, tmp_path, monkeypatch, capsys):
    os.mkfifo("pipe")
    checkout(WORKS, WAITS.format(str(tmp_path / "pipe")).replace("time.sleep(3600)", ""), WORKS)
    # The clock stands still until a result is shown, and then leaps past the deadline.
    clock = SimpleNamespace(monotonic=lambda: 1000.0 * ("passed" in shown()))
    printed = []

    def shown():
        printed.append(capsys.readouterr().out)
        return "".join(printed)

    monkeypatch.setattr(validation_main, "time", SimpleNamespace(monotonic=lambda: 0.0))
    monkeypatch.setattr(workers, "time", clock)
    assert main([*VIRTUAL, "--deadline", "900", "--record", "out.json"]) == 1
    os.close(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK))  # Lets the second fixture end.
    os.unlink("pipe")
    assert outcomes() == ["passed", "unfinished", "unfinished"]
    assert "Stopped at the deadline of 900 s." in shown()


def test_the_deadline_covers_the_start_of_torch(checkout, capsys):
    checkout(WORKS)
    assert main([*VIRTUAL, "--deadline", "1e-9"]) == 2
    assert capsys.readouterr().err == "error: the deadline passed while torch was starting\n"


def test_a_dead_runner_is_replaced(checkout, tmp_path, capsys):
    marker = str(tmp_path / "killed")
    once = f"{WORKS}import os\nif not os.path.exists({marker!r}):\n    open({marker!r}, 'w')\n"
    checkout(once + textwrap.indent(KILLS_RUNNER, "    "), WORKS + KILLS_RUNNER, FAILS, WORKS)
    assert main([*VIRTUAL, "--record", "out.json"]) == 1
    assert os.path.exists(marker)
    assert outcomes() == ["passed", "unfinished", "failed", "passed"]
    died, cause, failed, why, totals = capsys.readouterr().out.splitlines()[-5:]
    assert died.startswith("unfinished some-rule/case_1.py")
    assert "its runner died 2 times" in cause
    assert failed.startswith("failed     some-rule/case_2.py")
    assert "wrong on purpose" in why
    assert totals.endswith("2 passed, 1 failed, 0 not run, 1 unfinished")


def test_a_record_that_cannot_be_written_stops_the_command_before_any_run(checkout, capsys):
    checkout(WORKS)
    os.mkfifo("pipe")
    assert main([*VIRTUAL, "--record", "pipe"]) == 2
    printed = capsys.readouterr()
    assert printed.err == "error: pipe: a record can only replace a regular file\n"
    assert "passed" not in printed.out


@pytest.mark.parametrize("seconds", ["0", "-1", "nan"])
def test_a_bad_deadline_is_refused(seconds, capsys):
    with pytest.raises(SystemExit):
        main(["--deadline", seconds])
    assert "--deadline must be a positive number" in capsys.readouterr().err


def test_the_command_needs_no_libcst_and_never_falls_back(checkout, monkeypatch):
    checkout(WORKS)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    program = (
        "import runpy, sys; sys.modules.update(libcst=None, pathspec=None, torch=None);"
        "runpy.run_module('devlint.runtime.validation', run_name='__main__')"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("error: torch finds no real GPU here")
    assert not table.RECORDS.exists()


def test_a_scenario_on_mps_is_never_recorded_as_run_on_real_gpus(checkout, virtual):
    checkout("# works: --target mps\nimport torch\nprint(torch.ones(1, device='mps').device.type)")
    [job] = [job for job in jobs.all_jobs(Path("tests/fixtures")) if "some-rule" in job.name]
    assert job.perform(virtual, gpus=None).outcome == "passed"
    assert job.perform(virtual, gpus=1).outcome == "not run"
