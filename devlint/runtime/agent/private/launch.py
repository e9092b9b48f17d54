"""Supervises a run from a process of its own, since a protection cannot be lifted again."""

from __future__ import annotations

import json
import os
from typing import Any

from .. import supervisor
from . import landlock, overlay


def run(request: dict[str, Any], stop: int) -> dict[str, Any] | None:
    """As `supervisor.run`. If the system refuses the protection, nothing runs."""
    reader, writer = os.pipe()
    child = os.fork()
    if child:
        os.close(writer)
        with open(reader, "rb") as pipe:
            text = pipe.read()
        os.waitpid(child, 0)
        return dict(json.loads(text)) if text else {"problem": "the run's supervisor was killed"}
    os.close(reader)
    reply: dict[str, Any] | None
    try:
        _protect(**request["protection"])
    except OSError as error:
        reply = {"refused": ": ".join(filter(None, (error.filename, error.strerror)))}
    else:
        supervisor.adopt_orphans()
        reply = supervisor.run(request, stop)
    if reply is None:
        os.close(writer)
        return None
    with open(writer, "wb") as pipe:
        pipe.write(json.dumps(reply).encode())
    os._exit(0)


def _protect(
    method: str, folders: list[str], scratch: str, shared_folder: str | None, links_data: bool
) -> None:
    if method == "overlay":
        overlay.cover(folders, scratch, shared_folder)
        return
    try:
        landlock.forbid_writes(folders, scratch)
    except OSError:
        if links_data:  # Native code could write through a link.
            raise
