"""The run that this process belongs to, and its log of events."""

from __future__ import annotations

import contextlib
import faulthandler
import filecmp
import json
import os
import signal
import sys
import sysconfig
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from types import FrameType
from typing import NoReturn

VARIABLE = "DEVLINT_RUN"
DUMP_STACK = signal.SIGUSR2
AGENT_FOLDER = os.path.dirname(__file__) + os.sep
TEST_LOG = "DEVLINT_TEST_LOG"
"""Names the file in which a process that runs tests, and its children, say what went wrong."""
MEETING_ROOM = "DEVLINT_MEETING_ROOM"
"""Ranks meet only those with the same value, so that tests in parallel may name the same port."""
_LIBRARIES = (AGENT_FOLDER, sysconfig.get_path("stdlib") + os.sep, "<")
_SCRIPTS = sysconfig.get_path("scripts")


@dataclass
class Session:
    """What the launcher passes to every process of a run."""

    folder: str = ""
    backend: str = ""
    script: str = ""
    project: str = ""
    node: int = 0
    gpus: int = 0
    has_mps: bool = False
    real_gpus: list[dict[str, str]] = field(default_factory=list)
    """On the cuda back end, the `id` and `uuid` of each GPU of this node."""
    overlay: dict[str, str] = field(default_factory=dict)
    """For each rewritten source file, the file that holds its new text."""
    protected: list[str] = field(default_factory=list)
    """The folders that the run must not change."""
    stand_in: str = ""
    """If the run is made in a copy of those, what is put before a path to give its twin there."""
    is_supervised: bool = True
    """False under the pytest plugin, where no launcher reads a log for each process."""
    proposes_fixes: bool = False
    """Whether to note the devices that are in sight wherever a tensor is made without one."""
    packages: dict[str, str] = field(default_factory=dict)
    """The folder of each of the project's packages, which may run from an installed copy."""


class NotSupported(BaseException):
    """The back end cannot model something. Not an `Exception`, so that no fallback hides it."""


current = Session()
refusal: Callable[[str], BaseException] = NotSupported
"""Under pytest, this makes one that also skips the test."""
_log: int | None = None
_test_log: int | None = None


def begin() -> None:
    global current
    current = Session(**json.loads(os.environ[VARIABLE]))
    is_user_file.cache_clear()
    source_path.cache_clear()
    open_test_log()
    if current.is_supervised:
        _open_log()
        os.register_at_fork(after_in_child=_open_log)


def open_test_log() -> None:
    global _test_log
    if _test_log is not None:
        os.close(_test_log)
    try:
        _test_log = os.open(os.environ[TEST_LOG], os.O_WRONLY | os.O_APPEND)
    except (KeyError, OSError):
        _test_log = None


def is_under_test() -> bool:
    return _test_log is not None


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
    launch = [os.environ.get(name, "") for name in ("RANK", "LOCAL_RANK")]
    emit("start", parent=os.getppid(), node=current.node, launch=launch)


def emit(event: str, **details: object) -> None:
    _write(_log, event, details)


def emit_trouble(event: str, **details: object) -> None:
    """An event that may explain a failure: of the test that is running, or else of the run."""
    _write(_test_log, event, {**details, "pid": os.getpid()})
    emit(event, **details, in_test=is_under_test())


def _write(log: int | None, event: str, details: dict[str, object]) -> None:
    """Write at once: the process may be killed at any moment."""
    if log is not None:
        line = json.dumps({"event": event, "time": time.monotonic(), **details})
        with contextlib.suppress(OSError):
            os.write(log, line.encode() + b"\n")


def users_path(path: str) -> str:
    """The real path by which the user knows a file."""
    return os.path.realpath(path).removeprefix(current.stand_in)


@cache
def source_path(path: str) -> str:
    """For an installed copy of one of the project's files, that file; otherwise `path`."""
    package, _, rest = path.rpartition(f"-packages{os.sep}")[2].partition(os.sep)
    if package in current.packages:
        original = os.path.join(current.packages[package], rest)
        with contextlib.suppress(OSError):
            if filecmp.cmp(path, original, shallow=False):
                return original
    return path


@cache
def is_user_file(path: str) -> bool:
    if path == current.script:
        return True
    path = source_path(path)
    is_console_script = os.path.dirname(path) == _SCRIPTS and not path.endswith(".py")
    is_installed = "site-packages" in path or "dist-packages" in path
    return not (path.startswith(_LIBRARIES) or is_installed or is_console_script)


def user_frame(frame: FrameType | None = None) -> FrameType | None:
    """The innermost frame of user code on the stack."""
    frame = frame or sys._getframe(1)
    while frame is not None and not is_user_file(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


def user_line(frame: FrameType | None = None) -> tuple[str, int] | None:
    found = user_frame(frame)
    return found and (source_path(found.f_code.co_filename), found.f_lineno)


def refusal_text(feature: str) -> str:
    return f"not supported on the {current.backend} back end: {feature}"


def not_supported(feature: str) -> NoReturn:
    emit_trouble("unsupported", feature=feature, at=user_line())
    raise refusal(refusal_text(feature))


def approximate(feature: str) -> None:
    """Go on in another way than CUDA would. A test that then fails may have noticed."""
    _write(_test_log, "approximated", {"feature": feature})
