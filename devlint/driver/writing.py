"""Replaces a file's content so that it is, at every moment, wholly old or wholly new."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import tempfile
from pathlib import Path


class NotWritten(Exception):
    """The file was left as it was. The message names the cause."""


def replace_content(path: Path, expected: bytes | None, content: bytes) -> None:
    """Write `content` if the file still holds `expected`, or is still missing if that is None."""
    # Renaming onto a symbolic link would turn it into a file.
    real = Path(os.path.realpath(path))
    try:
        if expected is not None and not _is_writable(real):
            raise NotWritten("the file is read-only")
        descriptor, temporary = tempfile.mkstemp(prefix=".devlint-", suffix=".tmp", dir=real.parent)
        try:
            with open(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(descriptor)
            if expected is None:
                os.chmod(temporary, 0o666 & ~_umask())
            else:
                _copy_attributes(real, temporary)
            if (real.read_bytes() if real.exists() else None) != expected:
                raise NotWritten("the file changed after devlint read it")
            os.replace(temporary, real)
        except BaseException:
            with contextlib.suppress(OSError):
                os.unlink(temporary)
            raise
    except OSError as problem:
        raise NotWritten(problem.strerror or str(problem)) from problem


def _is_writable(path: Path) -> bool:
    # The mode is asked as well because root may write anything.
    anyone = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
    return bool(path.stat().st_mode & anyone) and os.access(path, os.W_OK)


def _copy_attributes(original: Path, copy: str) -> None:
    status = original.stat()
    if hasattr(os, "chown"):
        # Anyone may keep a group that they are in; only root may keep another's ownership.
        for owner in (-1, status.st_uid):
            with contextlib.suppress(OSError):
                os.chown(copy, owner, status.st_gid)
    shutil.copystat(original, copy)
    os.utime(copy)


def _umask() -> int:
    mask = os.umask(0o077)
    os.umask(mask)
    return mask
