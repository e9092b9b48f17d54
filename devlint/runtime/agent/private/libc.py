"""Calls into the C library that `os` lacks."""

from __future__ import annotations

import ctypes
import errno
import os
import sys


def call(purpose: str, function: str, *arguments: object) -> int:
    """Raise an `OSError` that begins with `purpose` if the call fails."""
    if sys.platform != "linux":
        raise OSError(errno.ENOSYS, f"{purpose}: needs Linux")
    result = int(getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments))
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{purpose}: {os.strerror(number)}")
    return result
