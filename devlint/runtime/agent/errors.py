"""Logs uncaught exceptions, wherever Python reports them."""

from __future__ import annotations

import sys
import threading
import traceback
from collections.abc import Callable
from types import TracebackType
from typing import Any

from . import session
from .patching import when_imported, wrap

_MESSAGE_LIMIT = 8000


def record(error: BaseException, *, in_subprocess: bool = False) -> None:
    if isinstance(error, (SystemExit, KeyboardInterrupt, session.NotSupported)):
        return
    lines = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if session.is_user_file(frame.f_code.co_filename)
    ]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        lines.append((error.filename, error.lineno))
    message = "".join(traceback.format_exception_only(error))
    session.emit(
        "error",
        type=type(error).__name__,
        message=message[-_MESSAGE_LIMIT:].strip(),
        at=lines[-1] if lines else None,
        in_subprocess=in_subprocess,
    )


def recording(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    try:
        return function(*args, **kwargs)
    except BaseException as error:
        record(error)
        raise


def print_without_agent_frames(error: BaseException) -> None:
    report = traceback.TracebackException.from_exception(error)
    pending = [report]
    while pending:
        link = pending.pop()
        link.stack[:] = [f for f in link.stack if not f.filename.startswith(session.AGENT_FOLDER)]
        pending += [cause for cause in (link.__cause__, link.__context__) if cause is not None]
    sys.stderr.write("".join(report.format()))


def watch_subprocess() -> None:
    def hook(
        original: Callable[..., None],
        kind: type[BaseException],
        error: BaseException,
        trace: TracebackType | None,
    ) -> None:
        record(error, in_subprocess=True)
        original(kind, error, trace)

    wrap(sys, "excepthook", hook)


def watch_threads_and_children() -> None:
    def thread_hook(original: Callable[..., None], details: threading.ExceptHookArgs) -> None:
        if details.exc_value is not None:
            record(details.exc_value)
        original(details)

    def bootstrap(original: Callable[..., int], process: Any, *args: Any, **kwargs: Any) -> int:
        wrap(process, "run", recording)
        return original(process, *args, **kwargs)

    wrap(threading, "excepthook", thread_hook)
    when_imported("multiprocessing.process", lambda m: wrap(m.BaseProcess, "_bootstrap", bootstrap))
