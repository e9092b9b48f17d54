"""Which numbers certainly come from the launcher of a distributed job."""

from __future__ import annotations

from devlint.devices.devices import PER_RANK, Where, devices, index_inside, is_spawn_index
from devlint.devices.options import environment_key, option_at
from devlint.devices.placements import Role, placements
from devlint.devices.workers import rank_devices
from devlint.fixes.proof.aliases import arguments, origins
from devlint.fixes.proof.sight import in_sight
from devlint.ir.definitions import Module
from devlint.ir.memo import remembered
from devlint.ir.terms import Call, Collection, Format, Name, Operation, Param, Term
from devlint.ir.uses import stored_in
from devlint.project.callers import arguments_for
from devlint.project.names import api, last_name
from devlint.project.resolve import constant, inlined, leaves, only
from devlint.torch_api import cuda
from devlint.torch_api.words import meaning_of, words


def is_from_the_launcher(index: Term, *, always: bool = False) -> bool:
    """Whether a number, or the GPU named with it, is the rank on the node.

    Unless `always`, it may fall back on the GPU that is current from the start.
    """
    found = [each for each in origins(index) if not _is_passed_on(each)]
    return bool(found) and all(_is_local_rank(each, always) for each in found)


def _is_passed_on(origin: Term) -> bool:
    """Whether it is a parameter that every call in the file gives."""
    calls = arguments(origin) if isinstance(origin, Param) else None
    return bool(calls) and all(given for _, given in calls or ())


def _is_local_rank(origin: Term, always: bool) -> bool:
    inner = index_inside(origin)
    if isinstance(origin, Call) and api(origin) in ("int", "torch.device") and not inner:
        inner = origin.argument(0)
    if inner is not None:
        return is_from_the_launcher(inner, always=always)
    if environment_key(origin) in cuda.LOCAL_RANK_OF.values():
        fallback = origin.argument(1, "default") if isinstance(origin, Call) else None
        return fallback is None or (not always and constant(fallback) in (0, "0"))
    if isinstance(origin, Operation) and origin.operator == "%":
        rank, count = origin.operands[0], only(origin.operands[1])
        is_folded = isinstance(count, Call) and api(count) in cuda.DEVICE_COUNT
        return is_folded and all(device.where in PER_RANK for device in devices(rank))
    if isinstance(origin, Operation) and origin.operator in ("*", "+") and not always:
        varying = [each for each in origin.operands if not isinstance(constant(each), int)]
        return len(varying) == 1 and is_from_the_launcher(varying[0])
    if isinstance(origin, Param):
        # Its interface says so, unless a caller can leave it out.
        is_named = all(device.where is Where.LOCAL_RANK for device in devices(origin))
        return is_spawn_index(origin) or (is_named and origin.default is None and always)
    is_asked = isinstance(origin, Call) and api(origin) in cuda.LOCAL_RANK_CALLS
    return is_asked or (not always and constant(origin) == "cpu")


@remembered
def rank_stays_a_gpu(module: Module) -> bool | None:
    """Whether the global rank names a GPU at a place that this file's findings do not cover.

    None where that cannot be told.
    """
    sight = in_sight(module)
    if sight is None:
        return None
    kept, passed = _device_names_given_the_rank(module)
    if kept or _joins_a_kind_and_the_rank(module):
        return True
    unclear = passed
    for placement in (found for run in sight.runs for found in placements(run)):
        if placement.spec is None or placement.is_ignored:
            continue
        for device in placement.devices:
            source = device.source
            if device.where is Where.LOCAL_RANK and _is_given_the_global_rank(source):
                return True
            is_global = any(each.where is Where.GLOBAL_RANK for each in rank_devices(source))
            is_here = placement.call.run.module is module and placement.role is not Role.HAND_ON
            is_named = device.where not in PER_RANK and "rank" in words(last_name(source))
            unclear |= not is_here if is_global else is_named and option_at(source) is None
    return None if unclear else False


def _joins_a_kind_and_the_rank(module: Module) -> bool:
    """As a device `f"{kind}:{rank}"` does, which gets no finding."""
    return any(
        device.where is Where.GLOBAL_RANK
        for run in module.runs(r"\}:\{")
        for text in run.terms
        if isinstance(text, Format) and [p for p in text.pieces if p and type(p) is str] == [":"]
        if isinstance(index := next(filter(None, reversed(text.pieces))), Term)
        if any(meaning_of(last_name(named)) for named in (*text.parts[:1], *stored_in(text)))
        for device in rank_devices(index)
    )


def _is_given_the_global_rank(named_local: Term) -> bool:
    given = arguments_for(named_local) if isinstance(named_local, Param) else []
    return any(d.where is Where.GLOBAL_RANK for term in given for d in rank_devices(term))


def _device_names_given_the_rank(module: Module) -> tuple[bool, bool]:
    """Whether an attribute or a key such as `gpu` gets the global rank, and whether a parameter."""

    def is_given(name: object, value: Term | None) -> bool:
        is_a_device = isinstance(name, str) and meaning_of(name) is not None
        # A device that is put together from the rank is reported where that is done.
        found = (
            device for leaf in leaves(value) for device in devices(leaf) if device.source is leaf
        )
        return is_a_device and any(device.where is Where.GLOBAL_RANK for device in found)

    runs = module.runs(r"(?i:rank|procid)")
    stores = (store for run in runs for store in run.stores if not isinstance(store.target, Name))
    tables = (term for run in runs for term in run.terms if isinstance(term, Collection))
    kept = any(is_given(last_name(store.target), store.value) for store in stores) or any(
        is_given(constant(key), item)
        for table in tables
        for key, item in zip(table.keys, table.items, strict=False)
    )
    bodies = (inlined(call) for run in runs for call in run.calls if not api(call))
    passed = any(is_given(*given) for body in bodies if body for given in body.params.items())
    return kept, passed
