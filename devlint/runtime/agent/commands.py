"""Starts the command of `--exec`, so that every Python beneath it joins the run."""

from __future__ import annotations

import contextlib
import os
import shlex
import signal
import sys
from typing import NoReturn

from . import session


def execute(command: list[str], boot_folder: str) -> NoReturn:
    """The interpreter's folder goes first on `PATH`, as if its environment had been activated."""
    folder = os.path.dirname(sys.executable)
    path = [_wrap_programs(folder, boot_folder), folder, os.environ.get("PATH", os.defpath)]
    os.environ["PATH"] = os.pathsep.join(path)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and so would its heirs.
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        session.emit("cannot-run", cause=f"--exec {command[0]}: {error.strerror}")
        sys.exit(127)


def _wrap_programs(folder: str, boot_folder: str) -> str:
    """A folder of wrappers that bring the agent back after `PYTHONPATH=. python train.py`."""
    wrappers = os.path.join(session.current.folder, f"bin-{os.getpid()}")
    os.mkdir(wrappers)
    for entry in os.scandir(folder):
        if _starts_python(entry):
            path = f'{shlex.quote(boot_folder)}"${{PYTHONPATH:+:$PYTHONPATH}}"'
            wrapper = os.path.join(wrappers, entry.name)
            with open(wrapper, "w") as file:
                file.write(f'#!/bin/sh\nPYTHONPATH={path} exec {shlex.quote(entry.path)} "$@"\n')
            os.chmod(wrapper, 0o700)
    return wrappers


def _starts_python(entry: os.DirEntry[str]) -> bool:
    with contextlib.suppress(OSError):
        if entry.is_file() and os.access(entry, os.X_OK):
            with open(entry, "rb") as file:
                first = file.readline(500)
            is_script = first.startswith(b"#!") and b"python" in first
            return is_script or os.path.samefile(entry, sys.executable)
    return False
