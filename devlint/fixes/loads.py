"""Fixes that give `torch.load` a `map_location`."""

from __future__ import annotations

from devlint.devices.choices import Choice
from devlint.devices.operations import numpy_inputs
from devlint.devices.placements import placement_at
from devlint.findings import Fix
from devlint.fixes import safe
from devlint.fixes.edits import add_argument
from devlint.fixes.forms import make_fix
from devlint.fixes.sources import from_choice
from devlint.ir.terms import Attribute, Call, Either, Item, Name, Param, Store, Term
from devlint.ir.uses import dependants, users
from devlint.project.classes import is_module_class
from devlint.project.names import api, last_name
from devlint.project.resolve import callee, class_of, is_part_of
from devlint.torch_api import cuda

_COUNTERS = frozenset({"epoch", "epochs", "step", "steps", "iteration", "iter"})


def load_onto_parameter(load: Call, given: Param) -> Fix:
    edit = add_argument(load, f"map_location={given.name}")
    return make_fix(f"load onto `{given.name}`", edit)


def add_map_location(call: Call, chosen: list[Choice]) -> Fix | None:
    is_copied = safe.loaded_onto_cpu(call) or _seems_only_copied(call)
    if not is_copied and chosen and any(_needs_the_cpu(t, call) for t in dependants(call)):
        return None  # Some entries belong on the CPU and others may not.
    if not is_copied:
        usable = (from_choice(choice, call) for choice in chosen)
        device = next(
            (text for text in usable if text and text.certain and not text.is_index), None
        )
        if device:
            return make_fix(
                f"load onto `{device.text}`", add_argument(call, f"map_location={device.text}")
            )
    return make_fix(
        "load onto the CPU", add_argument(call, 'map_location="cpu"'), safe.loaded_onto_cpu(call)
    )


def _needs_the_cpu(use: Term, load: Call) -> bool:
    given = use.positional[:1] if isinstance(use, Call) and _sets_a_random_state(use) else []
    return any(
        is_part_of(part, load) and getattr(part, "method", None) != "cpu"
        for part in given + numpy_inputs(use)
    )


def _sets_a_random_state(call: Call) -> bool:
    return api(call) in cuda.RANDOM_STATE_SETTERS


def _seems_only_copied(term: Term) -> bool:
    """Whether all that is loaded is copied into a module or moved, so its first device is moot."""
    found = [
        user
        for user in users(term)
        if not (isinstance(user, Store) and isinstance(user.target, Name))
    ]
    return bool(found) and term not in term.run.returns and all(_copies(user) for user in found)


def _copies(user: Term) -> bool:
    if isinstance(user, Call) and _sets_a_random_state(user):
        return True
    if isinstance(user, Call):
        # A class of the project's own may keep what it is given.
        defined = class_of(user.receiver) if user.receiver else None
        is_torchs = defined is None or (is_module_class(defined) and not callee(user))
        return user.method == "load_state_dict" and not user.argument(2, "assign") and is_torchs
    if isinstance(user, Attribute):
        return any(
            isinstance(call, Call) and placement_at(call) is not None for call in users(user)
        ) and user.name in ("to", "cuda")
    if isinstance(user, Item) and last_name(user).rpartition("_")[2] in _COUNTERS:
        return True
    if isinstance(user, Either) and not users(user):
        return True
    return isinstance(user, Name | Item | Either) and _seems_only_copied(user)
