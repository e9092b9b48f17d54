"""Learns each process's rank, and makes ranks meet through a file in place of a TCP port."""

from __future__ import annotations

import contextlib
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
from .patching import replace, require, when_imported, wrap

dist: Any = torch.distributed


def _meeting_place(port: int, rank: int, size: int) -> str:
    """A path that all ranks agree on, and a new one each time they meet at this port."""
    name = f"store-{os.environ.get(session.MEETING_ROOM, '')}-{port}-{size}"
    for generation in itertools.count():
        path = os.path.join(session.current.folder, f"{name}-{generation}")
        if not any(_was_abandoned(f"{path}.{other}") for other in range(size)):
            with contextlib.suppress(FileExistsError):
                os.symlink(str(os.getpid()), f"{path}.{rank}")
                return path
    raise AssertionError("unreachable")


def _was_abandoned(seat: str) -> bool:
    try:
        os.kill(int(os.readlink(seat)), 0)
    except (FileNotFoundError, PermissionError):
        return False
    except ProcessLookupError:
        return True
    return False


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
    yield dist.FileStore(_meeting_place(port, rank, size), size), rank, size


def _join(original: Callable[..., Any], size: int, rank: int, *rest: Any, **options: Any) -> Any:
    if not rest[0]:  # A subgroup would list its members.
        session.emit("joining", rank=rank, size=size)
    return original(size, rank, *rest, **options)


def _launchers_store(name: object) -> Any:
    return dist.FileStore(os.path.join(session.current.folder, f"torchrun-{name}"))


def _keep_torchrun_off_the_network() -> None:
    def static(module: Any) -> None:
        def store(_address: str, port: int, size: int, *_rest: object, **_options: object) -> Any:
            return _launchers_store(port if size > 1 else os.getpid())

        replace(module, "TCPStore", store)

    def dynamic(module: Any) -> None:
        def store(meeting: Any) -> Any:
            return _launchers_store(meeting.endpoint if meeting.max_nodes > 1 else os.getpid())

        replace(module, "_create_tcp_store", store)
        os.environ["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"

    when_imported("torch.distributed.elastic.rendezvous.static_tcp_rendezvous", static)
    when_imported("torch.distributed.elastic.rendezvous.c10d_rendezvous_backend", dynamic)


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
        wrap(dist.distributed_c10d, "_new_process_group_helper", _join)
        _keep_torchrun_off_the_network()
