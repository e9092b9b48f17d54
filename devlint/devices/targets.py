"""The places where a file names a GPU itself, by a literal index or as the current one."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from devlint.devices.conditions import Proof, Topic, proves, topics
from devlint.devices.devices import CHOSEN, Device, Where, devices
from devlint.devices.layers import may_have_nothing_to_move
from devlint.devices.placements import PLACES_DATA, Placement, Role, placement_at, placements
from devlint.ir.definitions import Module
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Call,
    Collection,
    Const,
    Imported,
    Item,
    Name,
    Store,
    Term,
    written_parts,
)
from devlint.ir.uses import dependants, users
from devlint.project.names import api, last_name
from devlint.project.resolve import leaves
from devlint.torch_api import cuda

_STAGING_STEPS = 40


@dataclass(eq=False)
class Target:
    """A literal or a call that names a device, with the placements that it feeds."""

    site: Term
    where: Where
    index: int | None
    uses: list[tuple[Placement, Device]] = field(default_factory=list)
    memo: dict[Any, Any] = field(default_factory=dict)

    @property
    def data_uses(self) -> list[tuple[Placement, Device]]:
        return [
            (placement, device) for placement, device in self.uses if placement.role in PLACES_DATA
        ]

    @property
    def moves_data(self) -> bool:
        """False if all that it moves is a loss, or another module without weights."""
        return not all(may_have_nothing_to_move(p.subject) for p, _ in self.data_uses)

    @property
    def spelling(self) -> str:
        """How a message quotes it."""
        site = self.site
        if not isinstance(site, Call):
            return f"`{site.text}`"
        if site.method == "type":
            return "a CUDA tensor type"
        return "`.cuda()`" if site.method == "cuda" else f"`{site.function.text}`"

    @property
    @remembered
    def is_default(self) -> bool:
        """Whether it only stands in for a choice that the user left open, or is that choice."""
        run = self.site.run
        function = run.function
        while function and function.name != "cuda":
            function = function.outer
        if function:
            return True  # A class's own `cuda()` is its caller's request for a GPU.
        if run.function is None and run is not run.module.run:
            return True
        if self.site in run.defaults:
            return not self._is_class_constant()
        home = run.function.home if run.function and run.function.name == "<lambda>" else None
        if home and any(getattr(t, "definition", None) is run.function for t in home.defaults):
            return True
        if any(_declares_default(user, self.site) for user in dependants(self.site, 8)):
            return True
        return bool(self.uses) and all(
            proves(device.guards, Proof.UNSET, Proof.EXACT)
            or any(
                other.where in CHOSEN | {Where.SAME_AS, Where.UNKNOWN}
                for other in placement.devices
            )
            for placement, device in self.data_uses or self.uses
        )

    def is_written_at(self, placement: Placement) -> bool:
        """Whether that call spells it out, and does not read it from a variable."""
        spec = placement.spec
        return placement.call is self.site or (
            spec is not None and self.site in written_parts(spec)
        )

    def _is_class_constant(self) -> bool:
        """Capitals say that a class attribute is no setting."""
        stores = (user for user in dependants(self.site, 4) if isinstance(user, Store))
        return any(last_name(store.target).isupper() for store in stores) and all(
            topics(guard.test) == Topic.HARDWARE
            for placement, device in self.uses
            for guard in device.guards
            if guard not in placement.call.guards
        )


def _declares_default(user: Term, site: Term) -> bool:
    given = user.argument(None, "default") if isinstance(user, Call) else None
    return given is not None and given in dependants(site)


@remembered
def all_placements(module: Module) -> list[Placement]:
    """The file's placements, but for those that only follow a tensor."""
    found = (placement for run in module.bodies for placement in placements(run))
    return [placement for placement in found if not placement.follows_a_tensor]


def targets(module: Module, where: Where) -> list[Target]:
    """The file's targets of one kind: INDEX, CURRENT or INVALID."""
    return [target for target in _own_targets(module).values() if target.where is where]


@remembered
def _own_targets(module: Module) -> dict[object, Target]:
    found: dict[object, Target] = {}
    _collect(module, all_placements(module), found)
    # Other files may place things with a global, even if this one does not.
    for store in (each for each in module.run.stores if each not in module.run.defaults):
        named = [
            part
            for part in written_parts(store.value)
            if isinstance(part, Const) and str(part.value).startswith("cuda:")
        ]
        is_a_device = (
            isinstance(store.target, Name) and named and not isinstance(store.value, Collection)
        )
        for device in devices(store.value) if is_a_device else ():
            if device.where is Where.INDEX and device.source in named:
                found.setdefault(
                    device.source.node, Target(device.source, Where.INDEX, device.index)
                )
    return found


def _collect(module: Module, used: list[Placement], found: dict[object, Target]) -> None:
    for placement in used:
        for device in placement.devices:
            site = device.source
            if (
                device.where not in (Where.INDEX, Where.CURRENT, Where.INVALID)
                or site.run.module is not module
            ):
                continue
            if placement.role is Role.HAND_ON and not str(getattr(site, "value", "")).startswith(
                "cuda"
            ):
                continue  # Others' `device=0` may be a camera, and their "gpu" their own word.
            if isinstance(site, Call) and site is not placement.call and placement_at(site):
                continue  # A device read from a tensor only follows whatever placed that.
            site = _in_root_run(site)
            target = found.setdefault(site.node, Target(site, device.where, device.index))
            target.uses.append((placement, device))


def _in_root_run(term: Term) -> Term:
    """The same expression in the body as written, if `term` is from an inlined call."""
    function = term.run.function
    if term.run.caller is None or function is None:
        return term
    return next(
        (t for t in function.run.terms if t.node is term.node and type(t) is type(term)), term
    )


def is_staged_for_collective(call: Call) -> bool:
    """Whether the placed tensor goes to a collective, which under NCCL needs it on a GPU."""
    pending: list[Term] = [call]
    for term in pending:
        for user in users(term):
            if isinstance(user, Call) and api(user) in cuda.TENSOR_COLLECTIVES:
                return True
            if (
                isinstance(user, Item)
                and user.unpacked
                and len(found := leaves(user, 0)) == 1
                and found[0] not in pending
                and found[0] is not user
            ):
                continue  # The other half of `a, b = x, y`.
            # What a network computes from the tensor is staged, if at all, by someone else.
            is_computed = (
                isinstance(user, Call)
                and not api(user)
                and term is not user.function
                and user.method != "append"
            )
            if not is_computed and user not in pending and len(pending) < _STAGING_STEPS:
                pending.append(user)
    return False


def asks_for_current_gpu(target: Target) -> bool:
    """`current_device()` says in so many words that the current GPU is meant."""
    return isinstance(target.site, Call) and api(target.site) in cuda.CURRENT_INDEX | {
        "torch.accelerator.current_accelerator"
    }


def uses_torch(module: Module) -> bool:
    return any(
        isinstance(t, Imported) and t.module.partition(".")[0] == "torch"
        for run in module.runs("import torch")
        for t in run.terms
    )
