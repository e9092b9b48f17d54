"""Checks files in other processes. A worker that dies or hangs costs only the file it was on.

The standard pools will not do: one dead worker breaks the pool or hangs it, and neither tells
which task was to blame.
"""

from __future__ import annotations

import contextlib
import multiprocessing
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from multiprocessing.connection import Connection, wait

from devlint.driver.cache import Cache
from devlint.driver.checker import Checked, Checker
from devlint.driver.discovery import Target
from devlint.findings import UnreadableSource
from devlint.settings import UsageError

_LARGEST_BATCH = 32
_TICK_SECONDS = 1.0


def check_in_workers(
    checker: Checker, cache: Cache | None, targets: Sequence[Target], jobs: int, timeout: int
) -> Iterator[Checked]:
    """The verdicts, in the order they are reached. Each file has `timeout` seconds."""
    waiting = deque(targets)
    workers: dict[Connection, _Worker] = {}
    try:
        while waiting or any(worker.batch for worker in workers.values()):
            try:
                while waiting and len(workers) < jobs:
                    with _interrupts_held():
                        worker = _Worker(cache, [each.connection for each in workers.values()])
                        workers[worker.connection] = worker
            except OSError:
                # The system gives no more processes: make do with those there are.
                jobs = len(workers)
                if not workers:
                    yield from map(checker.check, waiting)
                    return
            for worker in workers.values():
                if waiting and not worker.batch:
                    # Neighbours share imports. Batches shrink so that all workers end together.
                    size = min(len(waiting) // (4 * jobs) + 1, _LARGEST_BATCH)
                    worker.assign([waiting.popleft() for _ in range(size)])
            for worker in _answered_or_overdue(workers.values(), timeout):
                target = worker.batch.popleft()
                answer = worker.answer(timeout)
                if isinstance(answer, UnreadableSource):
                    waiting.extendleft(reversed(worker.batch))
                    workers.pop(worker.connection).stop()
                    answer = checker.failed(target, answer)
                yield answer
    finally:
        for worker in workers.values():
            worker.stop()


def _answered_or_overdue(workers: Iterable[_Worker], timeout: int) -> list[_Worker]:
    busy = [worker for worker in workers if worker.batch]
    started = time.monotonic()
    ready = wait([worker.connection for worker in busy], _TICK_SECONDS)
    # Counted in ticks, so that the time for which a run was suspended is not held against a file.
    waited = min(time.monotonic() - started, _TICK_SECONDS)
    for worker in busy:
        worker.seconds_on_file += waited
    return [each for each in busy if each.connection in ready or each.seconds_on_file >= timeout]


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """A new process inherits this, so Ctrl-C cannot strike before it is ready to ignore it."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class _Worker:
    def __init__(self, cache: Cache | None, siblings: Sequence[Connection]) -> None:
        self.batch: deque[Target] = deque()
        self.seconds_on_file = 0.0
        self.connection, far_end = multiprocessing.Pipe()
        # Forking saves each worker its imports, but is sound only on Linux and with one thread.
        forks = sys.platform == "linux" and threading.active_count() == 1
        context = (
            multiprocessing.get_context("fork") if forks else multiprocessing.get_context("spawn")
        )
        inherited = [self.connection, *siblings] if forks else []
        self._process = context.Process(
            target=_serve, args=(far_end, cache, inherited), daemon=True
        )
        with far_end:
            self._process.start()

    def assign(self, targets: list[Target]) -> None:
        self.batch.extend(targets)
        # If it is dead already, reading its answer will tell.
        with contextlib.suppress(OSError):
            self.connection.send(targets)

    def answer(self, timeout: int) -> Checked | UnreadableSource:
        """The verdict on the file that it was on, or why there will be none."""
        self.seconds_on_file = 0.0
        try:
            if self.connection.poll():
                checked: Checked = self.connection.recv()
                return checked
        except (EOFError, OSError):
            return self._cause_of_death()
        return UnreadableSource(
            f"the analysis of this file was stopped after {timeout} s; --timeout allows more"
        )

    def _cause_of_death(self) -> UnreadableSource:
        self._process.join()
        status = self._process.exitcode or 0
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return UnreadableSource(f"the process that analysed this file died ({how})")

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.connection.close()


def _serve(connection: Connection, cache: Cache | None, inherited: Sequence[Connection]) -> None:
    # Ctrl-C reaches the whole process group, and it is for the parent to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Holding the parent's ends open would keep this process waiting after the parent is killed.
    for parents_end in inherited:
        parents_end.close()
    checker = Checker(cache)
    with contextlib.suppress(EOFError, OSError, UsageError):
        while True:
            for target in connection.recv():
                connection.send(checker.check(target))
