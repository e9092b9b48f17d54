"""Fixes for per-rank code: insert the pin, and use the local rank."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from devlint.devices.conditions import Proof, Topic, beyond, guard_topics, proves
from devlint.devices.devices import Device, Where, devices, index_inside, place_on_node
from devlint.devices.effects import Does, Effect, effects
from devlint.devices.options import environment_key
from devlint.devices.placements import Placement, Role, placements
from devlint.devices.workers import backends, rank_devices, spawns_its_ranks, worker_bodies
from devlint.findings import Edit, Fix
from devlint.fixes import safe
from devlint.fixes.edits import (
    edit,
    free_name,
    insert_after,
    insert_before,
    is_plain_assignment,
    is_simple_statement,
    replace,
    source,
    spell,
    statement_lines,
)
from devlint.fixes.forms import make_fix
from devlint.fixes.proof.aliases import read_beside
from devlint.fixes.proof.launcher import is_from_the_launcher, rank_stays_a_gpu
from devlint.fixes.scope import is_bound, means_the_same
from devlint.ir.definitions import Module
from devlint.ir.terms import (
    Call,
    Const,
    Format,
    Name,
    Operation,
    Param,
    Store,
    Term,
)
from devlint.ir.uses import users
from devlint.project.callers import ancestry
from devlint.project.names import api, last_name
from devlint.project.resolve import leaves, only
from devlint.torch_api import cuda
from devlint.torch_api.words import LOCAL_RANK_NAMES, snake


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
    imports: tuple[Edit, ...] = ()
    test: str = ""
    """The program's own sign that the work is on a GPU."""


def insert_set_device(anchor: Call, placement: Placement | None) -> Fix | None:
    """Make the right GPU current before `anchor`, a group's creation or the first placement."""
    pin = spell(anchor, "torch.cuda.set_device")
    find = _pin_site if api(anchor) == cuda.JOIN_GROUP else _own_site
    site = pin and find(anchor, placement)
    if pin is None or site is None:
        return None
    if any(map(_used_before, (site.place, *(use.call for use in ancestry(site.place.run))))):
        return None  # What is on GPU 0 by then would stay there.
    line = f"{pin[0]}({site.index})"
    if site.test:
        line = f"if {site.test}:\n\0{line}"
    elif not site.on_gpu and not proves(site.place.guards, Proof.GPU):
        line = f"if {pin[0].removesuffix('set_device')}is_available():\n\0{line}"
    change = (insert_after if site.is_after else insert_before)(site.place, line)
    if change is None:
        return None
    is_proven = site.is_certain and api(anchor) == cuda.JOIN_GROUP
    index = site.place.value if isinstance(site.place, Store) and site.is_after else None
    form = is_proven and safe.device_set(site.place, index or read_beside(site.place, site.index))
    return make_fix(
        f"call `{pin[0]}({site.index})`", (change, *pin[1], *site.imports), form or None
    )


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
    # Who passes the rank in may have spawned the process, and then no launcher has set anything.
    is_given = any(isinstance(leaf, Param) for leaf in leaves(join.argument(None, "rank")))
    if environ is None or spawns_its_ranks(run) or (is_given and not _reads_local_rank(join)):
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


def use_local_rank(index: Term, rank: Device) -> Fix | None:
    origin, form = _assignment_of(index), safe.rank_made_local(index)
    # A variable that is named as the local rank is handed on as one, so it is the cause.
    cause = origin if origin and snake(last_name(index)) in LOCAL_RANK_NAMES else None
    if rank_stays_a_gpu(index.run.module) and not cause:
        return None
    if any(device.where is Where.CPU for device in rank_devices(index)):
        return None  # As in `rank if has_gpu else "cpu"`, which no number can stand for.
    trusted = (
        path
        for path, value in _local_rank_variables(index)
        if is_from_the_launcher(value, always=True)
    )
    if not cause and (name := next(trusted, None)):
        return make_fix(f"use `{name}`", (replace(index, name),), form)
    local = place_on_node(rank.source)
    if isinstance(local, Name):
        # A program that works out its own ranks need not have a launcher that sets variables.
        fix = make_fix(f"use `{local.id}`", (replace(index, local.id),), form)
        return fix if means_the_same(local, index) else None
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
    value = source(cause.value if cause else index)
    for variable in reversed(variables):
        mark = '"' if origin else quote
        value = f"{environ[0]}.get({mark}{variable}{mark}, {value})"
    title = "use the launcher's local rank"
    if cause:
        # It may also pick the process that saves, of which each node would then have one.
        return make_fix(title, (replace(cause.value, f"int({value})"), *environ[1]))
    if origin is None:
        return make_fix(title, (replace(index, f"int({value})"), *environ[1]), form)
    name = free_name(index.run.module, "local_rank", "gpu_index")
    binding = insert_after(origin, f"{name} = int({value})")
    if binding is None:
        return None
    return make_fix(title, (binding, replace(index, name), *environ[1]), form)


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


def replace_index(index: Term, number: int) -> Edit:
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


def set_device_earlier(pin: Effect, first: Term) -> Fix | None:
    call = pin.via
    if (
        not isinstance(call, Call)
        or call is not pin.site
        or not call.discarded
        or not is_simple_statement(call)
    ):
        return None
    lines = statement_lines(call)
    joins = [
        other
        for other in call.run.calls
        if api(other) == cuda.JOIN_GROUP and other.order > first.order
    ]
    same_block = (
        call.guards == first.guards
        and lines
        and (there := statement_lines(first))
        and there[2] == lines[2]
    )
    if (
        not lines
        or not same_block
        or joins
        or pin.value is None
        or not means_the_same(pin.value, first)
    ):
        return None
    text = call.run.module.syntax.text[lines[0] : lines[1]].strip()
    inserted = insert_before(first, text) if "\n" not in text else None
    if inserted is None:
        return None
    return make_fix(
        "make the GPU current first",
        (inserted, edit(call.run.module, lines[0], lines[1], "")),
        safe.device_set(first, pin.value, moved=call),
    )
