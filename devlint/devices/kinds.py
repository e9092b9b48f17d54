"""The accelerators besides CUDA that a program picks."""

from __future__ import annotations

from typing import NamedTuple

from devlint.devices.devices import Device
from devlint.devices.placements import placements
from devlint.ir.definitions import Module
from devlint.ir.memo import remembered
from devlint.ir.terms import Call, Collection, Const, Either, Store, Term
from devlint.ir.uses import users
from devlint.project.names import api, last_name
from devlint.torch_api.precision import ANY_ACCELERATOR, OTHER_ACCELERATORS
from devlint.torch_api.words import DEVICE_WORDS, words


class Pick(NamedTuple):
    kind: str
    term: Term


def picked_by(device: Device) -> Pick | None:
    """`torch.accelerator` stands for MPS, as that is what it gives on a Mac."""
    source = device.source
    if isinstance(source, Call) and api(source) == ANY_ACCELERATOR:
        return Pick("mps", source)
    offered = (*device.option.choices, device.option.default) if device.option else ()
    return next(filter(None, map(_named_by, (source, *offered))), None)


def _named_by(term: Term | None) -> Pick | None:
    kind = str(term.value).partition(":")[0] if isinstance(term, Const) else ""
    return Pick(kind, term) if term and kind in OTHER_ACCELERATORS else None


@remembered
def other_kinds(module: Module) -> list[Pick]:
    """Those that the file chooses as its device, itself or through a helper that it calls."""
    placed = (d for run in module.bodies for p in placements(run) for d in p.devices)
    runs = module.runs(rf"""["'](?:{"|".join(sorted(OTHER_ACCELERATORS))})\b""")
    named = filter(None, (_named_by(term) for run in runs for term in run.terms))
    return [*filter(None, map(picked_by, placed)), *(p for p in named if _is_chosen(p.term))]


def _is_chosen(name: Term) -> bool:
    """As opposed to being compared with, or being a key."""
    return name in name.run.returns or any(
        (isinstance(user, Either) and _is_chosen(user))
        or (isinstance(user, Store) and bool(words(last_name(user.target)) & DEVICE_WORDS))
        or (isinstance(user, Collection) and _are_choices(user))
        for user in users(name)
    )


def _are_choices(listed: Term) -> bool:
    return any(isinstance(u, Call) and u.argument(None, "choices") is listed for u in users(listed))
