"""Repairs for per-rank code: insert the pin, and use the local rank."""

from __future__ import annotations

from devlint.analysis.callers import ancestry
from devlint.analysis.conditions import Proof, Topic, beyond, guard_topics, proves
from devlint.analysis.devices import Device, Where, index_inside
from devlint.analysis.effects import Does, effects
from devlint.analysis.flow import users
from devlint.analysis.names import api
from devlint.analysis.options import environment_key
from devlint.analysis.placements import Placement
from devlint.analysis.resolve import leaves
from devlint.analysis.tables import cuda
from devlint.analysis.terms import Call, Const, Format, Name, Run, Store, Term
from devlint.analysis.workers import backends, rank_devices, spawns_its_ranks
from devlint.fixes.edits import (
    free_name,
    insert_after,
    insert_before,
    is_plain_assignment,
    replace,
    source,
    spell,
)
from devlint.fixes.sources import is_bound, means_the_same
from devlint.reports import Repair, Splice


def local_rank_variable(at: Term) -> str | None:
    """A variable beside `at` that certainly holds this process's number on its node."""
    for path, value in at.point.variables():
        if (
            is_bound(value)
            and _is_local_index(value)
            and (isinstance(value, Call | Name) or path in at.run.params or "." not in path)
        ):
            return path
    return None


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


def repair_with_pin(anchor: Call, placement: Placement | None) -> Repair | None:
    """Make the right GPU current before `anchor`, a group's creation or the first placement."""
    pin = spell(anchor, "torch.cuda.set_device")
    if pin is None:
        return None
    is_join = api(anchor) == cuda.JOIN_GROUP
    place, is_after, index, imports = (
        _pin_site(anchor, placement) if is_join else _own_site(anchor, placement)
    )
    if index is None:
        return None
    line = f"{pin[0]}({index})"
    on_gpu = (
        is_after
        or not is_join
        or backends(anchor) == {"nccl"}
        and anchor.argument(0, "backend") is not None
    )
    if not on_gpu and not proves(place.guards, Proof.GPU):
        line = f"if {pin[0].removesuffix('set_device')}is_available():\n\0{line}"
    splice = (insert_after if is_after else insert_before)(place, line)
    if splice is None:
        return None
    is_late = any(use.via.order < place.order for use in effects(place.run, Does.USE_CURRENT))
    is_known = "environ" not in index or _reads_local_rank(anchor)
    safe = on_gpu and is_known and not is_late and _is_script_code(anchor.run)
    return Repair(f"call `{pin[0]}({index})`", (splice, *pin[1], *imports), safe)


_Site = tuple[Term, bool, str | None, tuple[Splice, ...]]
"""Where to insert, whether after that statement, the index to pin, and imports for it."""


def _own_site(call: Call, placement: Placement | None) -> _Site:
    found = placement.devices if placement else ()
    if (
        placement is None
        or placement.spec is None
        or len(found) != 1
        or not found[0].is_gpu
        and found[0].where is not Where.LOCAL_RANK
    ):
        return call, False, None, ()
    spec = placement.spec
    index = str(found[0].index) if isinstance(spec, Const) else source(spec)
    return call, False, index if means_the_same(spec, call) else None, ()


def _pin_site(join: Call, placement: Placement | None) -> _Site:
    run = join.run
    early = [use.via for use in effects(run, Does.USE_CURRENT) if use.via.order < join.order]
    first = early[0] if early and not beyond(early[0].guards, join.guards) else join
    stores = [store for store in run.stores if is_plain_assignment(store) and not store.point.loops]
    certain_backend = backends(join) == {"nccl"}
    if certain_backend and (name := local_rank_variable(first)):
        return first, False, name, ()
    # Where the program builds its per-rank GPU, it is certainly on the GPU path.
    for store in stores:
        found = rank_devices(store.value)
        is_own_gpu = all(
            d.where is Where.LOCAL_RANK
            and (d.is_gpu or (certain_backend and _is_local_index(store.value)))
            for d in found
        )
        if found and is_own_gpu and not _used_before(store):
            return store, True, source(store.target), ()
    if name := local_rank_variable(first):
        return first, False, name, ()
    if (
        placement
        and placement.spec
        and any(d.where is Where.GLOBAL_RANK for d in rank_devices(placement.spec))
    ):
        return join, False, None, ()  # The rank has to be mended first.
    environ = spell(first, "os.environ")
    if environ is None or spawns_its_ranks(run):
        return join, False, None, ()
    return first, False, f'int({environ[0]}["LOCAL_RANK"])', environ[1]


def _used_before(store: Store) -> bool:
    return any(use.via.order < store.order for use in effects(store.run, Does.USE_CURRENT))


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
    if name := local_rank_variable(index):
        return Repair(f"use `{name}`", (replace(index, name),), safe=True)
    environ = spell(index, "os.environ")
    if environ is None or spawns_its_ranks(index.run):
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
