"""In a stand-in: copies a linked file before it is changed, and stops a write to an original."""

from __future__ import annotations

import fcntl
import os
import shutil
import sys
from collections.abc import Callable
from typing import Any

from .. import session
from ..patching import when_imported, wrap

_WRITING = os.O_WRONLY | os.O_RDWR
_CHANGES_FILE = ("os.truncate", "os.chmod", "os.chown", "os.utime")
_CHANGES_FOLDER = {
    "os.remove": (0,),
    "os.rmdir": (0,),
    "os.rename": (0, 1),
    "os.link": (1,),
    "os.symlink": (1,),
}
"""The positions of the paths among each event's arguments, which end with a folder's descriptor."""


def _is_original(real: str) -> bool:
    def within(folder: str) -> bool:
        return os.path.join(real, "").startswith(os.path.join(folder, ""))

    return any(map(within, session.current.protected)) and not within(session.current.folder)


def _place(path: str) -> str:
    """The real path, but for a link at its end."""
    folder, name = os.path.split(path.rstrip(os.sep))
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))


def _refuse(real: str) -> None:
    session.not_supported(f"a write to {real}, which only an overlay could keep from the original")


def _before_change(path: Any, *, keeps_content: bool = True) -> None:
    if not isinstance(path, (str, bytes, os.PathLike)):
        return
    path = os.fsdecode(path)
    if not _is_original(os.path.realpath(path)):
        return
    with open(os.path.join(session.current.folder, "copying"), "ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _is_original(real := os.path.realpath(path)):  # Another rank may have been quicker.
            link = _link_to_original(path)
            if not (link.startswith(session.current.stand_in) and os.path.isfile(real)):
                _refuse(real)
            copy = os.path.join(session.current.folder, "copy")
            shutil.copyfile(real if keeps_content else os.devnull, copy)
            os.replace(copy, link)


def _link_to_original(path: str) -> str:
    """Empty if the path gets there by itself, or through a folder."""
    link, place = "", _place(path)
    while not _is_original(place) and os.path.islink(place):
        link, place = place, _place(os.path.join(os.path.dirname(place), os.readlink(place)))
    return link


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        if arguments[2] & _WRITING:
            _before_change(arguments[0], keeps_content=not arguments[2] & os.O_TRUNC)
    elif event in _CHANGES_FILE:
        _before_change(arguments[0])
    elif event == "shutil.rmtree":
        if _is_original(real := os.path.realpath(os.fsdecode(arguments[0]))):
            _refuse(real)
    elif event in (*_CHANGES_FOLDER, "os.mkdir") and arguments[-1] == -1:
        for position in _CHANGES_FOLDER.get(event, (0,)):
            place = _place(os.fsdecode(arguments[position]))
            if _is_original(place) and not (event == "os.mkdir" and os.path.lexists(place)):
                _refuse(place)


def _save(original: Callable[..., None], obj: Any, f: Any, *args: Any, **kwargs: Any) -> None:
    _before_change(f, keeps_content=False)  # torch opens the file from C++.
    original(obj, f, *args, **kwargs)


def install() -> None:
    # An editable install names the project by its absolute path.
    for index, entry in enumerate(sys.path):
        if _is_original(os.path.realpath(entry)) and session.is_user_file(entry + os.sep):
            sys.path[index] = session.current.stand_in + os.path.realpath(entry)
    sys.addaudithook(_audit)
    when_imported("torch", lambda torch: wrap(torch, "save", _save))
