"""Keeps `os.rename` working, though a run's own files are on another file system."""

from __future__ import annotations

import errno
import functools
import os
import shutil
from collections.abc import Callable
from typing import Any


def _move(original: Callable[..., None], src: Any, dst: Any, **folders: int | None) -> None:
    try:
        original(src, dst, **folders)
    except OSError as error:
        if error.errno != errno.EXDEV or any(each is not None for each in folders.values()):
            raise
    else:
        return
    if os.path.isdir(src) and not os.path.islink(src):
        if os.path.lexists(dst):
            os.rmdir(dst)
        shutil.copytree(src, dst, symlinks=True)
        shutil.rmtree(src)
    else:
        if os.path.lexists(dst):
            os.unlink(dst)
        shutil.copy2(src, dst, follow_symlinks=False)
        os.unlink(src)


def install() -> None:
    for name in ("rename", "replace"):
        # Not a function: Python 3.10's pathlib keeps these in a class, which would bind one.
        setattr(os, name, functools.partial(_move, getattr(os, name)))
