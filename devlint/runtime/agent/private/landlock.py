"""Has the kernel refuse every write to some folders, by this process and its descendants."""

from __future__ import annotations

import contextlib
import ctypes
import os
import stat
import struct
from pathlib import Path

from . import libc

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = 1
_PATH_BENEATH = 1
_PR_SET_NO_NEW_PRIVS = 38
_WRITE_FILE = 1 << 1
_REMOVE_AND_MAKE = 0x1FF0
_MOVE = 1 << 13
_TRUNCATE = 1 << 14


def forbid_writes(folders: list[str], scratch: str) -> None:
    version = _call(_CREATE_RULESET, None, 0, _ASK_VERSION)
    on_files = _WRITE_FILE | (_TRUNCATE if version >= 3 else 0)
    on_folders = on_files | _REMOVE_AND_MAKE | (_MOVE if version >= 2 else 0)
    rules = _call(_CREATE_RULESET, struct.pack("=Q", on_folders), 8, 0)
    for path in (Path(scratch), *_everything_beside(folders)):
        # A neighbour may vanish or be closed to us, and a link is judged where it leads.
        with contextlib.suppress(OSError):
            mode = path.lstat().st_mode
            if not stat.S_ISLNK(mode):
                _allow(rules, path, on_folders if stat.S_ISDIR(mode) else on_files)
    libc.call("Landlock", "prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call(_RESTRICT_SELF, rules, 0)
    os.close(rules)


def _everything_beside(folders: list[str]) -> set[Path]:
    """Landlock can only allow, and what it allows for a folder holds for all below it."""
    forbidden = set(map(Path, folders))
    above = {parent for folder in forbidden for parent in folder.parents}
    found: set[Path] = set()
    for folder in above:
        with contextlib.suppress(PermissionError):
            found.update(folder.iterdir())
    return found - above - forbidden


def _allow(rules: int, path: Path, rights: int) -> None:
    handle = os.open(path, os.O_PATH)
    try:
        _call(_ADD_RULE, rules, _PATH_BENEATH, struct.pack("=Qi", rights, handle), 0)
    finally:
        os.close(handle)


def _call(*arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    return libc.call("Landlock", "syscall", *words)
