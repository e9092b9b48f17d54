"""Lays a copy-on-write file system over folders, for this process and its descendants only."""

from __future__ import annotations

import ctypes
import errno
import os
import re
from pathlib import Path

from . import libc

_NEW_MOUNT_NAMESPACE = 0x20000
_NEW_USER_NAMESPACE = 0x10000000
_BIND = 0x1000
_RECURSIVE = 0x4000
_FOLLOW_HOST = 0x80000


def cover(folders: list[str], scratch: str, shared_folder: str | None) -> None:
    """Send all changes in `folders` to `scratch`. After an `OSError`, the process must end."""
    options = _enter_namespace(shared_folder)
    # Without this, the mounts below would spread to the host.
    _mount("detaching the mounts", "none", "/", _RECURSIVE | _FOLLOW_HOST)
    # An overlay mounts without these, but then fails to remake a folder that was deleted.
    os.setxattr(scratch, "user.devlint", b"")
    # An overlay hides what is mounted below it, so each of those gets its own.
    inner = [p for p in _mount_points() if any(Path(p).is_relative_to(f) for f in folders)]
    originals = {folder: _handle(folder) for folder in sorted({*folders, *inner})}
    store = _handle(scratch)
    for number, (folder, original) in enumerate(originals.items()):
        changes, work = f"{store}/{number}.changes", f"{store}/{number}.work"
        os.mkdir(changes)
        os.mkdir(work)
        os.chmod(changes, os.stat(original).st_mode | 0o700)
        layers = f"lowerdir={original},upperdir={changes},workdir={work},volatile,{options}"
        _mount(f"mounting an overlay on {folder}", "overlay", folder, 0, layers)
    # The logs of the run are there, and the temporary folder may be among those covered.
    _mount(f"uncovering {scratch}", store, scratch, _BIND)


def _enter_namespace(shared_folder: str | None) -> str:
    """Return the options that an overlay takes there."""
    try:
        libc.call("creating a mount namespace", "unshare", _NEW_MOUNT_NAMESPACE)
    except PermissionError:
        if shared_folder:  # In a user namespace, the kernel copies only the user's own files.
            raise OSError(errno.EOVERFLOW, f"{shared_folder} has another owner or group") from None
    else:
        return "redirect_dir=on,metacopy=on"
    user, group = os.geteuid(), os.getegid()
    libc.call("creating a user namespace", "unshare", _NEW_USER_NAMESPACE | _NEW_MOUNT_NAMESPACE)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    return "userxattr"


def _mount(purpose: str, source: str, target: str, flags: int, options: str = "") -> None:
    paths = map(os.fsencode, (source, target))
    libc.call(purpose, "mount", *paths, b"overlay", ctypes.c_ulong(flags), options.encode())


def _handle(folder: str) -> str:
    """A name for the folder that outlasts a mount over it, and holds no comma or colon."""
    return f"/proc/self/fd/{os.open(folder, os.O_PATH)}"


def _mount_points() -> list[str]:
    fields = (
        line.split(b" ")[4] for line in Path("/proc/self/mountinfo").read_bytes().splitlines()
    )
    return [
        os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), field))
        for field in fields
    ]
