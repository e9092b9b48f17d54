"""Runs jobs side by side until a deadline, whatever becomes of any one runner."""

from __future__ import annotations

import datetime
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue

from devlint.runtime.observation import Backend
from devlint.runtime.runner import Hardware, Runner
from devlint.runtime.scenario import CannotRun
from devlint.runtime.validation.jobs import Job
from devlint.runtime.validation.records import FORMAT, Record, Result

NOT_REACHED = "the run ended first"
_RUNNERS_PER_JOB = 2


@dataclass(frozen=True)
class Host:
    backend: Backend
    python: str
    python_version: str
    torch_version: str
    hardware: Hardware | None
    """None on virtual GPUs."""

    def blank_record(self, jobs: Sequence[Job]) -> Record:
        hardware = self.hardware or Hardware([])
        return Record(
            format=FORMAT,
            date=datetime.date.today().isoformat(),
            backend=self.backend,
            real_hardware=hardware.computes,
            gpu_model=", ".join(sorted({gpu["model"] for gpu in hardware.gpus})) or None,
            gpu_count=len(hardware.gpus),
            driver=hardware.driver,
            torch=self.torch_version,
            python=self.python_version,
            results=[job.unfinished(NOT_REACHED) for job in jobs],
        )


def _seconds_until(deadline: float) -> float:
    return min(max(deadline - time.monotonic(), 0), threading.TIMEOUT_MAX)


def examine(backend: Backend, python: str, deadline: float) -> Host:
    """`deadline` is on the monotonic clock. A driver can hang, so even this keeps to it."""
    answer: Future[Host] = Future()

    def ask() -> None:
        try:
            with Runner(backend, python, warm=True) as runner:
                hardware = runner.hardware if backend == "cuda" else None
            answer.set_result(
                Host(backend, python, runner.python_version, runner.torch_version, hardware)
            )
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    if not wait([answer], _seconds_until(deadline)).done:
        raise CannotRun("the deadline passed while torch was starting")
    host = answer.result()
    if host.hardware is not None and not host.hardware.gpus:
        cause = f" ({host.hardware.problem})" if host.hardware.problem else ""
        raise CannotRun(f"torch finds no real GPU here{cause}; --backend virtual needs none")
    return host


class _Worker(ExitStack):
    """Keeps a warm runner, and replaces it when it dies."""

    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self._runner: Runner | None = None

    def perform(self, job: Job) -> Result:
        host = self._host
        for _ in range(_RUNNERS_PER_JOB):
            try:
                if self._runner is None:
                    self._runner = self.enter_context(Runner(host.backend, host.python, warm=True))
                    if host.hardware is not None:
                        self._runner.hardware = host.hardware
                return job.perform(self._runner, len(host.hardware.gpus) if host.hardware else None)
            except Exception as error:  # It says nothing about the fix, and must not end the rest.
                cause = (
                    f"its runner died {_RUNNERS_PER_JOB} times ({type(error).__name__}: {error})"
                )
                self._runner = None
                self.close()
        return job.unfinished(cause)


def results(
    jobs: Sequence[Job], host: Host, count: int, deadline: float
) -> Iterator[tuple[int, Result]]:
    """Each result as it comes, with the position of its job. Jobs start in order."""
    waiting: SimpleQueue[tuple[int, Job]] = SimpleQueue()
    finished: SimpleQueue[tuple[int, Result]] = SimpleQueue()
    stop = threading.Event()
    for entry in enumerate(jobs):
        waiting.put(entry)

    def work() -> None:
        with _Worker(host) as worker, suppress(Empty):
            while not stop.is_set():
                position, job = waiting.get_nowait()
                finished.put((position, worker.perform(job)))

    # Daemons, so that a hung run cannot hold up the exit. A runner ends when this process does.
    threads = [threading.Thread(target=work, daemon=True) for _ in jobs[:count]]
    try:
        for thread in threads:
            thread.start()
        with suppress(Empty):
            for _ in jobs:
                yield finished.get(timeout=_seconds_until(deadline))
        for thread in threads:
            thread.join(_seconds_until(deadline))
    finally:
        stop.set()
