"""Runs the workspace in a process of its own.

The parser is native code, so only another process can be stopped, or can crash, without taking the
server along.
"""

from __future__ import annotations

import asyncio
import contextlib
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from typing import Any, Concatenate, ParamSpec, TypeVar

from devlint.findings import UnreadableSource, internal_error
from devlint.server.workspace import Workspace

_PATIENCE_SECONDS = 120
_Rest = ParamSpec("_Rest")
_Result = TypeVar("_Result")


class Worker:
    def __init__(self) -> None:
        self.patience: float = _PATIENCE_SECONDS
        # One thread is the queue: a call that is cancelled while it waits is never made.
        self._queue = ThreadPoolExecutor(1)
        self._is_closed = False
        self._start()

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        self._process.kill()
        self._queue.shutdown(cancel_futures=True)

    async def call(
        self,
        method: Callable[Concatenate[Workspace, _Rest], _Result],
        *arguments: _Rest.args,
        **named: _Rest.kwargs,
    ) -> _Result:
        """Raises UnreadableSource if the method fails, crashes or does not end."""
        future = self._queue.submit(self._exchange, (method, arguments, named))
        answer: _Result | UnreadableSource = await asyncio.wrap_future(future)
        if isinstance(answer, UnreadableSource):
            raise answer
        return answer

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()

    def _exchange(self, call: object) -> Any:
        if not self._process.is_alive() and not self._is_closed:
            self._start()
        try:
            self._pipe.send(call)
            if self._pipe.poll(self.patience):
                return self._pipe.recv()
            cause = f"the analysis of this file was stopped after {self.patience:g} s"
        except (EOFError, OSError):
            cause = "the process that analysed this file died"
        self._process.kill()
        self._process.join()
        return UnreadableSource(cause)


def _work(pipe: Connection) -> None:
    os.dup2(2, 1)  # Standard output carries the protocol.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(100_000, 3, 3)
    workspace = Workspace()
    with contextlib.suppress(EOFError, OSError):
        while True:
            method, arguments, named = pipe.recv()
            try:
                answer = method(workspace, *arguments, **named)
            except UnreadableSource as problem:
                answer = problem
            except Exception as fault:
                answer = internal_error(fault)
            pipe.send(answer)


def _end_with_parent() -> None:
    """An editor may kill the server in the middle of an analysis."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
