"""Logs exceptions: uncaught ones wherever Python reports them, and device errors as they arise."""

from __future__ import annotations

import itertools
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from types import CodeType, TracebackType
from typing import Any, TypeVar

from . import categories, session
from .patching import when_imported, wrap

Record = dict[str, Any]
_Error = TypeVar("_Error", bound=BaseException)
_MESSAGE_LIMIT = 8000
_RECORD = "_devlint_record"


def place(code: CodeType, instruction: int, line: int) -> Record:
    """`span` is that of the expression, in lines and UTF-8 offsets. Python 3.10 knows none."""
    positions: Iterable[tuple[int | None, ...]] = getattr(code, "co_positions", tuple)()
    span = next(itertools.islice(positions, max(instruction, 0) // 2, None), None)
    return {
        "at": (session.source_path(code.co_filename), line),
        "span": span if span and None not in span else None,
    }


def _message(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(error))[-_MESSAGE_LIMIT:].strip()


def _last_user_place(error: BaseException) -> Record:
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return {"at": (error.filename, error.lineno)}
    found, step = None, error.__traceback__
    while step is not None:
        if session.is_user_file(step.tb_frame.f_code.co_filename):
            found = step
        step = step.tb_next
    return place(found.tb_frame.f_code, found.tb_lasti, found.tb_lineno) if found else {"at": None}


def _record_of(error: BaseException, **details: object) -> Record:
    return {
        "type": type(error).__name__,
        "message": _message(error),
        "mask": os.environ.get("CUDA_VISIBLE_DEVICES"),
        **details,
    }


def is_device_error(error: BaseException) -> bool:
    return categories.categorise(_message(error)) != "exception"


def describe(error: BaseException) -> Record:
    """The device error that `error` passes on, if there is one; otherwise `error` itself."""
    chain = [error]
    while True:
        link = chain[-1]
        cause, context = link.__cause__, link.__context__
        # A context was dealt with and is beside the point, unless it is quoted or ends the program.
        if context and not cause and (isinstance(link, SystemExit) or str(context) in str(link)):
            cause = context
        if cause is None or any(cause is each for each in chain):
            break
        chain.append(cause)
    root = next(filter(is_device_error, reversed(chain)), error)
    known: Record | None = vars(root).get(_RECORD)
    return known or _record_of(root, **_last_user_place(root))


def explanation(raised: Iterable[Record], text: str) -> Record | None:
    """The last of the device errors `raised` that `text` quotes."""
    quoted = [
        each for each in raised if each["message"].partition(": ")[2].partition("\n")[0] in text
    ]
    return quoted[-1] if quoted else None


def record_here(error: BaseException, **details: object) -> Record:
    """The record of an error that is about to be raised."""
    frame = session.user_frame()
    where = place(frame.f_code, frame.f_lasti, frame.f_lineno) if frame else {"at": None}
    return _record_of(error, **where, **details)


def raised(error: _Error, record: Record | None = None) -> _Error:
    """Log a device error before it is raised, as whoever catches it may keep only its text."""
    vars(error)[_RECORD] = record = record or record_here(error)
    session.emit_trouble("raised", **record)
    return error


def caught(error: BaseException, *, is_last_words: bool = False) -> None:
    if is_device_error(error) or is_last_words:
        record = describe(error)
        if categories.categorise(record["message"]) != "exception":
            session.emit_trouble("raised", **record, is_last_words=is_last_words)


def record(error: BaseException, *, in_subprocess: bool = False) -> None:
    if isinstance(error, SystemExit):
        if error.code:
            caught(error, is_last_words=True)
    elif not isinstance(error, (KeyboardInterrupt, session.NotSupported)):
        session.emit_trouble("error", **describe(error), in_subprocess=in_subprocess)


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

    def leave(original: Callable[..., None], *status: object) -> None:
        # Python tells no hook of a SystemExit.
        if any(status) and (error := sys.exc_info()[1]) is not None:
            caught(error, is_last_words=True)
        original(*status)

    wrap(sys, "excepthook", hook)
    wrap(sys, "exit", leave)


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
