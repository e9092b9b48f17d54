"""Each fault ends the run with a clear report and no process left behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

# Leaves a grandchild outside the process group, and notes every process id.
SCATTER = """\
import os, subprocess, sys, time
daemon = subprocess.Popen(["sleep", "600"], start_new_session=True)
with open(f"{os.getpid()}.tmp", "w") as file:
    print(os.getpid(), daemon.pid, file=file)
os.rename(file.name, f"{os.getpid()}.pids")
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def survivors(folder):
    pids = [pid for path in folder.glob("*.pids") for pid in path.read_text().split()]
    assert pids
    return [pid for pid in pids if Path("/proc", pid).exists()]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)


def test_a_hang_is_stopped_and_located(observe, tmp_path):
    seen = observe(SCATTER + "time.sleep(600)", timeout=2)
    assert [(p.category, p.line.number) for p in seen.problems] == [("timeout", 6)]
    assert survivors(tmp_path) == []


def test_a_finished_script_leaves_no_daemon(observe, tmp_path):
    assert observe(SCATTER).outcome == "passed"
    assert survivors(tmp_path) == []


@pytest.mark.parametrize(
    ("death", "category"),
    [("os.kill(os.getpid(), 9)", "signal"), ("sys.exit(3)", "exit-status"), ("1 / 0", "exception")],
)
@pytest.mark.parametrize("wait", ["time.sleep(600)", "dist.barrier()"])
def test_only_the_rank_that_died_is_blamed(observe, tmp_path, death, category, wait):
    source = "import torch.distributed as dist\ndist.init_process_group('gloo')\n"
    seen = observe(f"{SCATTER}{source}if dist.get_rank(): {death}\n{wait}", ranks=2)
    assert [(p.category, p.process) for p in seen.problems] == [(category, "rank 1")]
    assert survivors(tmp_path) == []


def test_a_flood_of_output_is_stopped_and_only_its_end_is_kept(observe, tmp_path):
    seen = observe(SCATTER + "while True: print('x' * 100_000)")
    assert seen.categories == {"output-flood"}
    assert len(seen.stdout) <= 1 << 20
    assert survivors(tmp_path) == []


def test_a_script_that_reads_input_gets_none(observe):
    [problem] = observe("input()").problems
    assert "EOFError" in problem.message


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_devlint_stops_everything(needs_torch, write, tmp_path, number):
    script = write(SCATTER + "time.sleep(600)")
    process = subprocess.Popen(
        [sys.executable, "-m", "devlint", "run", "--backend", "virtual", script],
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: list(tmp_path.glob("*.pids")))
    process.send_signal(number)
    stdout, stderr = process.communicate(timeout=60)
    if number == signal.SIGKILL:
        wait_until(lambda: not survivors(tmp_path))
    else:
        assert (process.returncode, stderr) == (130, "")
        assert "interrupted: main" in stdout
        assert list(tmp_path.glob("devlint-run-*")) == []
    assert survivors(tmp_path) == []
