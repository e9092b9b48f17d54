"""The run that this process belongs to, and its log of events."""

from __future__ import annotations

import contextlib
import faulthandler
import json
import os
import signal
import sys
import sysconfig
import time
from dataclasses import dataclass, field
from functools import cache
from types import FrameType
from typing import NoReturn

VARIABLE = "DEVLINT_RUN"
DUMP_STACK = signal.SIGUSR2
AGENT_FOLDER = os.path.dirname(__file__) + os.sep
_LIBRARIES = (AGENT_FOLDER, sysconfig.get_path("stdlib") + os.sep, "<")


@dataclass
class Session:
    """What the launcher passes to every process of a run."""

    folder: str = ""
    backend: str = ""
    script: str = ""
    project: str = ""
    node: int = 0
    gpus: int = 0
    real_gpus: list[dict[str, str]] = field(default_factory=list)
    """On the cuda back end, the `id` and `uuid` of each GPU of this node."""
    overlay: dict[str, str] = field(default_factory=dict)
    """For each rewritten source file, the file that holds its new text."""
    protected: list[str] = field(default_factory=list)
    """The folders that the run must not change."""
    stand_in: str = ""
    """If the run is made in a copy of those, what is put before a path to give its twin there."""


class NotSupported(BaseException):
    """The back end cannot model something. Not an `Exception`, so that no fallback hides it."""


current = Session()
_log: int | None = None


def begin() -> None:
    global current
    current = Session(**json.loads(os.environ[VARIABLE]))
    is_user_file.cache_clear()
    _open_log()
    os.register_at_fork(after_in_child=_open_log)


def _open_log() -> None:
    global _log
    path = os.path.join(current.folder, f"{os.getpid()}.events")
    try:
        _log = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    except OSError:  # The run is over and its folder is gone.
        _log = None
        return
    # This works even while the process is blocked in C, which is where ranks hang.
    faulthandler.register(DUMP_STACK, file=_log, all_threads=True)
    emit("start", parent=os.getppid(), node=current.node)


def emit(event: str, **details: object) -> None:
    """Write at once: the process may be killed at any moment."""
    if _log is not None:
        line = json.dumps({"event": event, "time": time.monotonic(), **details})
        with contextlib.suppress(OSError):
            os.write(_log, line.encode() + b"\n")


def users_path(path: str) -> str:
    """The real path by which the user knows a file."""
    return os.path.realpath(path).removeprefix(current.stand_in)


@cache
def is_user_file(path: str) -> bool:
    if path == current.script:
        return True
    return not (path.startswith(_LIBRARIES) or "site-packages" in path or "dist-packages" in path)


def user_line(frame: FrameType | None = None) -> tuple[str, int] | None:
    """The innermost line of user code on the stack."""
    frame = frame or sys._getframe()
    while frame is not None:
        if is_user_file(frame.f_code.co_filename):
            return frame.f_code.co_filename, frame.f_lineno
        frame = frame.f_back
    return None


def not_supported(feature: str) -> NoReturn:
    emit("unsupported", feature=feature, at=user_line())
    raise NotSupported(f"not supported on the {current.backend} back end: {feature}")
