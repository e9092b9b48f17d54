"""A device that torch always refuses is respelt, or renumbered under the program's own mask.

Every run that got this far raised, so none that worked can change.
"""

from __future__ import annotations

from devlint.devices.conditions import beyond
from devlint.devices.effects import Effect, is_script_only
from devlint.devices.flow import values
from devlint.devices.options import option_at
from devlint.devices.placements import (
    PLACES_DATA,
    Placement,
    Role,
    holds_no_tensor,
    placement_at,
    placements,
)
from devlint.devices.value import Kind
from devlint.fixes.forms import SafeForm
from devlint.fixes.proof.control import (
    always_follows,
    is_caught,
    is_entry_point,
    runs_when_imported,
)
from devlint.fixes.proof.uses import on_its_way
from devlint.ir.terms import Call, Const, Term
from devlint.project.names import api
from devlint.project.resolve import class_of, constant, only
from devlint.torch_api.frameworks import OTHER_TENSOR_LIBRARIES


def respelt(text: Const) -> SafeForm | None:
    is_proven = any(map(_is_torchs, _certain_placements(text)))
    return SafeForm.REFUSED_DEVICE if is_proven else None


def _certain_placements(literal: Term) -> list[Placement]:
    """Those that every run which evaluates the literal gives it to."""
    return [
        placement
        for term, same in on_its_way(literal)
        if isinstance(term, Call) and (placement := placement_at(term))
        if not same.isdisjoint((placement.spec, *term.positional[: placement.role is Role.NAME]))
        if always_follows(literal, term)
    ]


def _is_torchs(placement: Placement) -> bool:
    """Other libraries have a `.to("gpu")` that works."""
    subject = placement.subject
    if subject is None:
        return api(placement.call).startswith("torch.")
    has_others = any(name in subject.run.module.syntax.code for name in OTHER_TENSOR_LIBRARIES)
    is_shown = all(value.is_tensor or value.kind is Kind.MODULE for value in values(subject))
    return is_shown or not (has_others or class_of(subject))


def renumbered(index: Term, placement: Placement, mask: Effect) -> SafeForm | None:
    """An index past the mask raised. One that is also the mask worked only as 0, and stays so."""
    call, run = placement.call, mask.via.run
    # An importer may have started CUDA, and then the mask renumbers nothing.
    is_first = (
        runs_when_imported(run.module)
        or is_script_only(call)
        or (run.function is not None and is_entry_point(run))
    )
    is_masked = (
        run.module is call.run.module
        and is_first
        and all(guard.by_exit for guard in beyond(mask.guards, call.guards))
        and not is_caught(call)
    )
    if isinstance(index, Const):
        is_refused = not holds_no_tensor(placement.subject) and any(
            each.role is not Role.NAME for each in _certain_placements(index)
        )
    else:
        # `set_device(-1)` does nothing, where 0 needs a GPU.
        leaf = only(index)
        option = option_at(leaf) if leaf else None
        default = constant(option.default) if option else 0
        is_refused = option is None or (
            not option.optional and default != -1 and _needs_a_gpu(placement)
        )
    return SafeForm.REFUSED_DEVICE if is_masked and is_refused else None


def _needs_a_gpu(placement: Placement) -> bool:
    """Whether a run in which the mask hides every GPU never got past this body."""
    call = placement.call
    return placement.role is not Role.PIN or any(
        other.role in PLACES_DATA
        and all(device.is_gpu for device in other.devices)
        and always_follows(call, other.call)
        for other in placements(call.run)
    )
