"""Starts the ranks of one run, collects their output, and leaves no process behind."""

from __future__ import annotations

import contextlib
import ctypes
import os
import select
import signal
import sys
import time
from dataclasses import dataclass
from typing import Any

from .session import DUMP_STACK

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_KEPT_BYTES = 1 << 20
_GRACE_SECONDS = 1.0
"""After one rank fails, the time the others get to report failures of their own."""


class _Stream:
    """A pipe from a rank, of which the end is kept."""

    def __init__(self) -> None:
        self.reader, self.writer = os.pipe()
        self.tail = bytearray()
        self.size = 0
        self.open = True

    def read(self) -> None:
        chunk = os.read(self.reader, 1 << 16)
        self.open = bool(chunk)
        self.size += len(chunk)
        self.tail += chunk
        del self.tail[:-_KEPT_BYTES]


@dataclass
class _Rank:
    pid: int
    stdout: _Stream
    stderr: _Stream
    status: int | None = None
    """The exit status, negative for a signal; None until the rank ends by itself."""


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def adopt_orphans() -> None:
    """Descendants whose parents die become our children, even if they left their session."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def run(request: dict[str, Any], stop: int) -> dict[str, Any] | None:
    """Return what happened; in each rank, return None. `stop` becoming readable ends the run."""
    ranks: list[_Rank] = []
    try:
        for environment in request["environments"]:
            stdout, stderr = _Stream(), _Stream()
            pid = os.fork()
            if pid == 0:
                for stream in [*_streams(ranks), stdout, stderr]:
                    os.close(stream.reader)
                _become_rank(stdout, stderr, environment, request["cwd"])
                return None
            os.close(stdout.writer)
            os.close(stderr.writer)
            ranks.append(_Rank(pid, stdout, stderr))
    except OSError as error:
        _kill_everything(ranks)
        return {"problem": f"cannot start a process: {error}"}
    ending = _wait(ranks, stop, request["timeout"], request["output_limit"])
    if ending in ("timeout", "interrupted"):
        descendants = _descendants(os.getpid())
        _signal_groups(ranks, DUMP_STACK)
        for pid in descendants:  # torchrun gives each worker a group of its own.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                if all(os.getpgid(pid) != rank.pid for rank in ranks):
                    os.kill(pid, DUMP_STACK)
        time.sleep(0.2)
    _kill_everything(ranks)
    streams = _streams(ranks)
    deadline = time.monotonic() + 1
    while _pump(streams, 0) and time.monotonic() < deadline:
        pass
    for stream in streams:
        os.close(stream.reader)
    return {
        "ending": ending,
        "ranks": [
            {
                "pid": rank.pid,
                "status": rank.status,
                "stdout": rank.stdout.tail.decode(errors="replace"),
                "stderr": rank.stderr.tail.decode(errors="replace"),
            }
            for rank in ranks
        ],
    }


def _become_rank(stdout: _Stream, stderr: _Stream, environment: dict[str, str], cwd: str) -> None:
    os.setsid()
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    for target, stream in ((1, stdout), (2, stderr)):
        os.dup2(stream.writer, target)
        os.close(stream.writer)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)


def _streams(ranks: list[_Rank]) -> list[_Stream]:
    return [stream for rank in ranks for stream in (rank.stdout, rank.stderr)]


def _pump(streams: list[_Stream], seconds: float) -> bool:
    waiting = {stream.reader: stream for stream in streams if stream.open}
    ready = select.select(list(waiting), [], [], seconds if waiting else seconds / 10)[0]
    for reader in ready:
        waiting[reader].read()
    return bool(ready)


def _wait(ranks: list[_Rank], stop: int, timeout: float, output_limit: int) -> str:
    streams = _streams(ranks)
    deadline = time.monotonic() + timeout
    failed = False
    while True:
        _pump(streams, 0.02)
        for rank in ranks:
            if rank.status is None:
                pid, status = os.waitpid(rank.pid, os.WNOHANG)
                if pid:
                    rank.status = os.waitstatus_to_exitcode(status)
        if all(rank.status is not None for rank in ranks):
            return "finished"
        if not failed and any(rank.status for rank in ranks):
            failed, deadline = True, time.monotonic() + _GRACE_SECONDS
        if select.select([stop], [], [], 0)[0]:
            return "interrupted"
        if sum(stream.size for stream in streams) > output_limit:
            return "output-flood"
        if time.monotonic() > deadline:
            return "finished" if failed else "timeout"


def _signal_groups(ranks: list[_Rank], number: int) -> None:
    for rank in ranks:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(rank.pid, number)


def _children(parent: int) -> list[int]:
    found = []
    for entry in os.listdir("/proc") if sys.platform == "linux" else []:
        if entry.isdigit():
            with contextlib.suppress(OSError, IndexError), open(f"/proc/{entry}/stat", "rb") as f:
                if int(f.read().rpartition(b")")[2].split()[1]) == parent:
                    found.append(int(entry))
    return found


def _descendants(parent: int) -> list[int]:
    return [each for child in _children(parent) for each in (child, *_descendants(child))]


def _kill_everything(ranks: list[_Rank]) -> None:
    _signal_groups(ranks, signal.SIGKILL)
    doomed = [rank.pid for rank in ranks if rank.status is None] or _children(os.getpid())
    while doomed:  # Each death may hand us the children of the dead.
        for pid in doomed:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
        doomed = _children(os.getpid())
