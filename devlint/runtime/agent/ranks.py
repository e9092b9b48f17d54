"""Learns each process's rank, and makes ranks meet through a file in place of a TCP port."""

from __future__ import annotations

import functools
import itertools
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import parse_qsl, urlparse

import torch
import torch.distributed

from . import errors, session
from .patching import require, wrap

dist: Any = torch.distributed


def meeting_place(name: str, rank: int) -> str:
    """A path that all ranks agree on, and a new one each time they meet under this name."""
    for generation in itertools.count():
        path = os.path.join(session.current.folder, f"{name}-{generation}")
        try:
            os.close(os.open(f"{path}.{rank}", os.O_CREAT | os.O_EXCL, 0o600))
        except FileExistsError:
            continue
        return path
    raise AssertionError("unreachable")


def _rendezvous(url: str, **_options: object) -> Iterator[tuple[Any, int, int]]:
    parts = urlparse(url)
    query = dict(parse_qsl(parts.query))

    def setting(name: str) -> str:
        value = query.get(name.lower()) or os.environ.get(name)
        if not value:
            raise ValueError(
                f"Error initializing torch.distributed using {parts.scheme}:// rendezvous: "
                f"environment variable {name} expected, but not set"
            )
        return value

    rank, size = int(setting("RANK")), int(setting("WORLD_SIZE"))
    if parts.scheme == "env":
        setting("MASTER_ADDR")
    port = parts.port or int(setting("MASTER_PORT"))
    yield dist.FileStore(meeting_place(f"store-{port}", rank), size), rank, size


def _set_default_group(original: Callable[[Any], None], group: Any) -> None:
    original(group)
    if group is not None:
        session.emit("rank", rank=group.rank())


def _spawned(original: Callable[..., None], function: Any, index: int, *rest: Any) -> None:
    session.emit("rank", local_rank=index)
    original(functools.partial(errors.recording, function), index, *rest)


def install() -> None:
    wrap(sys.modules[f"{torch.multiprocessing.__name__}.spawn"], "_wrap", _spawned)
    if dist.is_available():
        rendezvous = sys.modules["torch.distributed.rendezvous"]
        require(rendezvous, "_rendezvous_handlers")
        rendezvous._rendezvous_handlers.update(env=_rendezvous, tcp=_rendezvous)
        wrap(dist.distributed_c10d, "_update_default_pg", _set_default_group)
