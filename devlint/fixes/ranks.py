"""Repairs for per-rank code: insert the pin, and use the local rank."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from devlint.analysis.callers import ancestry, arguments_for
from devlint.analysis.conditions import Proof, Topic, beyond, guard_topics, proves
from devlint.analysis.definitions import Module
from devlint.analysis.devices import Device, Where, devices, index_inside, place_on_node
from devlint.analysis.effects import Does, effects
from devlint.analysis.flow import users
from devlint.analysis.names import api
from devlint.analysis.options import environment_key, is_configuration
from devlint.analysis.placements import PLACES_DATA, Placement, Role, placements
from devlint.analysis.resolve import leaves, only
from devlint.analysis.tables import cuda
from devlint.analysis.terms import (
    Attribute,
    Call,
    Const,
    Format,
    Name,
    Operation,
    Param,
    Run,
    Store,
    Term,
)
from devlint.analysis.workers import backends, rank_devices, spawns_its_ranks, worker_bodies
from devlint.fixes.edits import (
    free_name,
    insert_after,
    insert_before,
    is_plain_assignment,
    replace,
    source,
    spell,
)
from devlint.fixes.scope import is_bound, means_the_same
from devlint.reports import Repair, Splice


def local_rank_variable(at: Term) -> str | None:
    """A variable beside `at` that holds this process's number on its node."""
    return next((path for path, _ in _local_rank_variables(at)), None)


def _local_rank_variables(at: Term) -> Iterator[tuple[str, Term]]:
    for path, value in at.point.variables():
        if (
            is_bound(value)
            and _is_local_index(value)
            and (isinstance(value, Call | Name) or path in at.run.params or "." not in path)
        ):
            yield path, value


def _is_from_a_flag(value: Term, budget: int = 3) -> bool:
    """torchrun passes no `--local_rank`, so such a flag may keep its default on every rank."""
    return any(
        (isinstance(leaf, Attribute) and is_configuration(leaf.base))
        or (
            isinstance(leaf, Param)
            and budget > 0
            and any(_is_from_a_flag(given, budget - 1) for given in arguments_for(leaf))
        )
        for leaf in (device.source for device in devices(value))
    )


def _computed_indices(join: Call) -> set[Term]:
    """The worker's own arithmetic for its GPU, such as `local_rank % device_count()`."""
    return {
        device.source
        for run in worker_bodies(join)
        for placement in placements(run)
        for device in placement.devices
        if isinstance(device.source, Operation) and placement.role is not Role.HAND_ON
    }


def _gives(value: Term, computed: set[Term]) -> bool:
    return computed <= {device.source for device in rank_devices(value)}


def _is_local_index(value: Term) -> bool:
    found = leaves(value)
    is_number = all(
        not environment_key(leaf)
        and index_inside(leaf) is None
        and not (isinstance(leaf, Call) and api(leaf) in ("torch.device", "str"))
        for leaf in found
    )
    ranks = rank_devices(value)
    return bool(ranks) and is_number and all(device.where is Where.LOCAL_RANK for device in ranks)


def _is_script_code(run: Run) -> bool:
    """Whether the body runs only as part of its own program, so that a pin surprises no caller."""
    if run.function is None:
        return not run.module.project.search.importers(run.module.path)
    return any(use.how == "spawn" or use.call.run.function is None for use in ancestry(run))


@dataclass(frozen=True)
class _Site:
    """Where a pin goes, and the index that it is given."""

    place: Term
    index: str
    on_gpu: bool
    """Whatever gets there has a GPU."""
    is_certain: bool = True
    """The index is that of the GPU which the program goes on to use."""
    is_after: bool = False
    imports: tuple[Splice, ...] = ()
    test: str = ""
    """The program's own sign that the work is on a GPU."""


def repair_with_pin(anchor: Call, placement: Placement | None) -> Repair | None:
    """Make the right GPU current before `anchor`, a group's creation or the first placement."""
    pin = spell(anchor, "torch.cuda.set_device")
    find = _pin_site if api(anchor) == cuda.JOIN_GROUP else _own_site
    site = pin and find(anchor, placement)
    if pin is None or site is None:
        return None
    line = f"{pin[0]}({site.index})"
    if site.test:
        line = f"if {site.test}:\n\0{line}"
    elif not site.on_gpu and not proves(site.place.guards, Proof.GPU):
        line = f"if {pin[0].removesuffix('set_device')}is_available():\n\0{line}"
    splice = (insert_after if site.is_after else insert_before)(site.place, line)
    if splice is None:
        return None
    safe = site.is_certain and not _used_earlier(site.place) and _is_script_code(anchor.run)
    safe = safe and not (api(anchor) == cuda.JOIN_GROUP and _mixes_literal_and_current(anchor))
    return Repair(f"call `{pin[0]}({site.index})`", (splice, *pin[1], *site.imports), safe)


def _mixes_literal_and_current(join: Call) -> bool:
    """Whether the worker has values that are together only while GPU 0 is current."""
    found = {
        device.where
        for run in worker_bodies(join)
        for placement in placements(run)
        if placement.role in PLACES_DATA
        for device in placement.devices
    }
    return {Where.INDEX, Where.CURRENT} <= found


def _own_site(call: Call, placement: Placement | None) -> _Site | None:
    if placement is None or (spec := placement.spec) is None:
        return None
    gpu, *others = sorted(placement.devices, key=lambda device: device.where is Where.CPU)
    if not gpu.is_gpu and gpu.where is not Where.LOCAL_RANK:
        return None
    if others:
        # In `"cuda:1" if is_available() else "cpu"`, the same test can guard the pin.
        tests = beyond(gpu.guards, call.guards)
        test = only(tests[0].test) if len(tests) == 1 and tests[0].holds else None
        is_plain = isinstance(test, Call) and api(test) in cuda.AVAILABLE
        has_fallback = is_plain and all(device.where is Where.CPU for device in others)
        return _Site(call, str(gpu.index), on_gpu=False) if has_fallback and gpu.index else None
    index = str(gpu.index) if isinstance(spec, Const) else source(spec)
    return _Site(call, index, on_gpu=True) if means_the_same(spec, call) else None


def _pin_site(join: Call, placement: Placement | None) -> _Site | None:
    run = join.run
    early = [use.via for use in effects(run, Does.USE_CURRENT) if use.via.order < join.order]
    first = early[0] if early and not beyond(early[0].guards, join.guards) else join
    stores = [store for store in run.stores if is_plain_assignment(store) and not store.point.loops]
    is_nccl = backends(join) == {"nccl"}
    on_gpu = is_nccl and join.argument(0, "backend") is not None
    computed = _computed_indices(join)
    fitting = (path for path, value in _local_rank_variables(first) if _gives(value, computed))
    if is_nccl and (name := next(fitting, None)):
        return _Site(first, name, on_gpu, is_certain=on_gpu)
    # Where the program builds its per-rank GPU, it is certainly on the GPU path.
    for store in stores:
        found = rank_devices(store.value)
        is_own_gpu = all(
            (d.where is Where.LOCAL_RANK or d.source in computed)
            and (d.is_gpu or (is_nccl and _is_local_index(store.value)))
            for d in found
        )
        if found and is_own_gpu and _gives(store.value, computed) and not _used_before(store):
            return _Site(store, source(store.target), on_gpu=True, is_after=True)
    for store in stores if not computed else ():
        if _is_own_gpu_or_the_cpu(store.value) and not _used_before(store):
            name = source(store.target)
            return _Site(store, name, on_gpu=True, is_after=True, test=f'{name}.type == "cuda"')
    is_certain = on_gpu and not computed
    if name := local_rank_variable(first):
        return _Site(first, name, on_gpu, is_certain)
    if (
        placement
        and placement.spec
        and any(d.where is Where.GLOBAL_RANK for d in rank_devices(placement.spec))
    ):
        return None  # The rank has to be mended first.
    environ = spell(first, "os.environ")
    if environ is None or spawns_its_ranks(run):
        return None
    known = (name for name in cuda.LOCAL_RANK_OF.values() if name in _variables_read(run.module))
    index = f'int({environ[0]}["{next(known, "LOCAL_RANK")}"])'
    return _Site(first, index, on_gpu, is_certain and _reads_local_rank(join), imports=environ[1])


def _is_own_gpu_or_the_cpu(value: Term) -> bool:
    is_object = all(
        isinstance(leaf, Call) and api(leaf) == "torch.device" for leaf in leaves(value)
    )
    return is_object and {d.where for d in devices(value)} == {Where.LOCAL_RANK, Where.CPU}


def _variables_read(module: Module) -> set[str | None]:
    return {environment_key(term) for run in module.runs("LOCAL") for term in run.terms}


def _used_before(place: Term) -> bool:
    return any(use.via.order < place.order for use in effects(place.run, Does.USE_CURRENT))


def _used_earlier(place: Term) -> bool:
    """Whether something is on GPU 0 by then, from this body, a caller or the top level."""
    return _used_before(place) or any(_used_before(use.call) for use in ancestry(place.run))


def _reads_local_rank(anchor: Call) -> bool:
    """Whether the file already relies on the launcher's variable, so that it is there."""
    return any(
        environment_key(term) == "LOCAL_RANK"
        and not isinstance(term, Call)
        and not guard_topics(term.guards) & Topic.ANY
        for run in anchor.run.module.runs("LOCAL_RANK")
        for term in run.terms
        if term not in run.targets
    )


def repair_with_local_rank(index: Term, rank: Device) -> Repair | None:
    trusted = (
        path
        for path, value in _local_rank_variables(index)
        if spawns_its_ranks(index.run) or not _is_from_a_flag(value)
    )
    if name := next(trusted, None):
        return Repair(f"use `{name}`", (replace(index, name),), safe=True)
    local = place_on_node(rank.source)
    if isinstance(local, Name) and not _is_local_index(local):
        # A program that works out its own ranks need not have a launcher that sets variables.
        repair = Repair(f"use `{local.id}`", (replace(index, local.id),), safe=True)
        return repair if means_the_same(local, index) else None
    environ = spell(index, "os.environ")
    is_mpi = isinstance(rank.source, Call) and api(rank.source) in cuda.MPI_RANK_CALLS
    if environ is None or is_mpi or spawns_its_ranks(index.run):
        return None
    launchers = [environment_key(device.source) for device in rank_devices(index)]
    variables = dict.fromkeys(
        cuda.LOCAL_RANK_OF[key or "RANK"]
        for key in launchers
        if (key or "RANK") in cuda.LOCAL_RANK_OF
    )
    in_text = any(isinstance(user, Format) for user in users(index))
    quote = "'" if in_text and source(users(index)[0])[-1] == '"' else '"'
    origin = _assignment_of(index)
    value = source(index)
    for variable in reversed(variables):
        mark = '"' if origin else quote
        value = f"{environ[0]}.get({mark}{variable}{mark}, {value})"
    title = "use the launcher's local rank"
    if origin is None:
        return Repair(title, (replace(index, f"int({value})"), *environ[1]), safe=True)
    name = free_name(index.run.module, "local_rank", "gpu_index")
    binding = insert_after(origin, f"{name} = int({value})")
    return binding and Repair(title, (binding, replace(index, name), *environ[1]), safe=True)


def _assignment_of(index: Term) -> Store | None:
    """The one statement of this body that binds the rank."""
    if not isinstance(index, Name):
        return None
    found = (
        store
        for store in index.run.stores
        if store.value is index.value and getattr(store.target, "id", None) == index.id
    )
    return next((store for store in found if is_plain_assignment(store)), None)


def replace_index(index: Term, number: int) -> Splice:
    """Replace a GPU's number by a literal, and the text around it by a plain string."""
    user = next(iter(users(index)), None)
    if (
        user is not None
        and index_inside(user) is index
        and not (isinstance(user, Call) and api(user))
    ):
        quote = source(user)[-1] if isinstance(user, Format) else '"'
        return replace(user, f"{quote}cuda:{number}{quote}")
    return replace(index, str(number))
