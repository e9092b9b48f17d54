"""NCCL, as gloo plus NCCL's rules on which GPU each rank communicates from."""

from __future__ import annotations

import os
import struct
import time
import uuid
from collections import deque
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NoReturn

import torch
import torch.distributed

from .. import errors, session
from ..patching import names, replace, require, wrap
from . import driver, faults, tags

dist: Any = torch.distributed
_COLLECTIVES = names("""allreduce allreduce_coalesced broadcast reduce gather scatter allgather
    allgather_coalesced allgather_into_tensor_coalesced _allgather_base all_gather_single
    reduce_scatter reduce_scatter_tensor_coalesced _reduce_scatter_base reduce_scatter_single
    alltoall alltoall_base all_to_all_single""")
_POINT_TO_POINT = ("send", "recv", "recv_anysource")
_PAIR = struct.Struct("qq")

_recent_work: deque[Any] = deque(maxlen=64)
"""If a gloo thread frees a tensor while the group is being destroyed, both wait for the GIL."""


def _fail(message: str) -> NoReturn:
    raise errors.raised(dist.DistBackendError(message))


class _Group:
    """One rank's view of an NCCL group.

    Each rank keeps a file: how many collectives it has entered, then the node and GPU of each
    communicator that it has opened. Reading these costs the group no extra collective.
    """

    def __init__(self, store: Any, rank: int, size: int, *, takes_cpu: bool) -> None:
        self.rank, self.size, self.takes_cpu = rank, size, takes_cpu
        # The first rank to come names the files, afresh each time that the store serves a group.
        key = f"devlint-{store.add(f'devlint-rank-{rank}', 1)}"
        name = store.compare_set(key, "", uuid.uuid4().hex).decode()
        self.path = os.path.join(session.current.folder, f"group-{name}")
        self.file = os.open(f"{self.path}.{rank}", os.O_WRONLY | os.O_CREAT, 0o600)
        self.bound: int | None = None
        self.communicators: list[int] = []
        self.entered = 0

    def check(self, gpu: int) -> None:
        if self.bound not in (None, gpu):
            _fail(f"Tensor found on device cuda:{gpu} but backend constrained to cuda:{self.bound}")

    def enter(self, gpu: int) -> None:
        self.check(gpu)
        opens = gpu not in self.communicators
        if opens:
            driver.touch(gpu)
            self.communicators.append(gpu)
            seat = _PAIR.pack(session.current.node, driver.visible()[gpu])
            os.pwrite(self.file, seat, _PAIR.size * len(self.communicators))
        self.entered += 1
        os.pwrite(self.file, _PAIR.pack(self.entered, 0), 0)
        if opens:
            seats = [self._seat_of(rank, gpu) for rank in range(self.size)]
            mine = seats[self.rank]
            sharing = [rank for rank, seat in enumerate(seats) if seat == mine]
            if len(sharing) > 1:
                _fail(
                    f"NCCL error: Duplicate GPU detected: rank {sharing[0]} and rank {sharing[1]} "
                    f"both on GPU {mine[1]} of node {mine[0]}"
                )

    def _seat_of(self, rank: int, gpu: int) -> tuple[int, ...]:
        """Wait for a rank to open the communicator that this one is opening."""

        def read() -> list[tuple[int, ...]]:
            try:
                with open(f"{self.path}.{rank}", "rb") as file:
                    return list(_PAIR.iter_unpack(file.read()))
            except FileNotFoundError:
                return []

        position = len(self.communicators)
        while True:
            # The count is read first, because it is written last.
            entered = next(iter(read()), (0,))[0]
            rows = read()
            if len(rows) > position:
                return rows[position]
            if entered >= self.entered:
                _fail(
                    f"NCCL would hang: rank {self.rank} opens a new communicator on cuda:{gpu} "
                    f"while rank {rank} goes on with an old one"
                )
            time.sleep(0.01)


_groups: dict[str, _Group] = {}
_kept_until_exit: list[Any] = []
"""DDP would free its group with the GIL held, and wait for a gloo thread that needs the GIL."""


def _new_group(
    original: Callable[..., Any],
    size: int,
    rank: int,
    members: list[int],
    backend: str,
    store: Any,
    name: str,
    **options: Any,
) -> Any:
    backends = dist.BackendConfig(backend).get_device_backend_map()
    others = set(backends.values()) - {"nccl", "gloo"}
    if others:
        session.not_supported(f"the {min(others)} communication library")
    device_id = options.pop("device_id", None)
    options.pop("backend_options", None)
    is_nccl = backends.get("cuda") == "nccl"
    if is_nccl and not driver.visible():
        raise ValueError("ProcessGroupNCCL is only supported with GPUs, no GPUs found!")
    group, store = original(size, rank, members, dist.Backend("gloo"), store, name, **options)
    _kept_until_exit.append(group)
    _groups.pop(name, None)
    if is_nccl and isinstance(group, dist.ProcessGroup):
        world = dist.distributed_c10d._world
        world.pg_map[group] = (backend, store)
        state = _groups[name] = _Group(store, rank, size, takes_cpu="cpu" in backends)
        parent = _groups.get(world.default_pg.group_name) if members else None
        state.bound = device_id.index if device_id else parent.bound if parent else None
        if state.bound is not None:
            state.enter(state.bound)
    return group, store


def _check_tensors(group: Any, values: tuple[Any, ...], *, collective: bool = True) -> None:
    state = _groups.get(group.group_name)
    by_place = {tags.gpu_of(tensor): tensor for tensor in tags.tensors_in(values)}
    places = list(by_place)
    if state is None or not places:
        return
    if len(places) > 1:
        faults.mixed(by_place[places[0]], by_place[places[1]])
    if places[0] is not None:
        (state.enter if collective else state.check)(places[0])
    elif not state.takes_cpu:
        raise errors.raised(RuntimeError("No backend type associated with device type cpu"))


def _communicate(
    collective: bool, original: Callable[..., Any], group: Any, *args: Any, **kwargs: Any
) -> Any:
    _check_tensors(group, (*args, *kwargs.values()), collective=collective)
    with tags.unwatched():
        work = original(group, *args, **kwargs)
    _recent_work.append(work)
    return work


def _barrier(original: Callable[..., Any], group: Any, opts: Any = None, **kwargs: Any) -> Any:
    opts = opts or dist.distributed_c10d.BarrierOptions()
    state = _groups.get(group.group_name)
    if state is not None and not (state.takes_cpu and not opts.device_ids and state.bound is None):
        if opts.device_ids:
            gpu = opts.device_ids[0]
        elif state.bound is not None:
            gpu = state.bound
        else:
            # The current GPU gets a dummy tensor, and no say in where the barrier runs.
            driver.touch(driver.current(), "tensors")
            gpu = min(state.communicators, default=dist.get_rank() % len(driver.visible()))
        driver.touch(gpu, "tensors")
        state.enter(gpu)
    opts.device, opts.device_ids = torch.device("cpu"), []
    work = original(group, opts=opts, **kwargs)
    _recent_work.append(work)
    return work


class _ProcessGroupNCCL:
    """Exists so that torch's `isinstance` checks and a script's options find the name."""

    class Options(SimpleNamespace):
        def __init__(self, is_high_priority_stream: bool = False) -> None:
            super().__init__(is_high_priority_stream=is_high_priority_stream)
            self.config = SimpleNamespace()


def install() -> None:
    c10d = dist.distributed_c10d
    group_type = dist.ProcessGroup
    require(c10d, "_world", "BackendConfig", "BarrierOptions")
    require(group_type, "allreduce", "broadcast", "allgather", "_device_types", "group_name")
    wrap(c10d, "_new_process_group_helper", _new_group)
    replace(c10d, "_NCCL_AVAILABLE", True)
    replace(c10d, "default_pg_nccl_timeout", c10d.default_pg_timeout)
    if not hasattr(c10d, "ProcessGroupNCCL"):
        c10d.ProcessGroupNCCL = dist.ProcessGroupNCCL = _ProcessGroupNCCL
    for name in (*_COLLECTIVES, *_POINT_TO_POINT):
        if hasattr(group_type, name):  # Releases differ in their spellings.
            wrap(group_type, name, partial(_communicate, name not in _POINT_TO_POINT))
    wrap(group_type, "barrier", _barrier)
    # DDP calls these, and they reach the group from C++.
    for name in ("_verify_params_across_processes", "_broadcast_coalesced"):
        wrap(dist, name, partial(_communicate, True))

    gloo_devices = group_type._device_types.fget

    def device_types(group: Any) -> Any:
        state = _groups.get(group.group_name)
        return [torch.device("cuda")] if state and not state.takes_cpu else gloo_devices(group)

    group_type._device_types = property(device_types)
