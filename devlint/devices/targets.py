"""The places where a file names a GPU itself, by a literal index or as the current one."""

from __future__ import annotations

from dataclasses import dataclass, field

from devlint.devices.conditions import Proof, proves
from devlint.devices.devices import CHOSEN, Device, Where
from devlint.devices.flow import local_dependants, users
from devlint.devices.placements import PLACES_DATA, Placement, Role, placement_at, placements
from devlint.ir.definitions import Module
from devlint.ir.terms import Call, Const, Imported, Item, Name, Store, Term, remembered
from devlint.project.callers import modules_naming
from devlint.project.names import api, last_name
from devlint.project.resolve import leaves
from devlint.torch_api import cuda

PLACING = (
    r"cuda|accelerator\.[scdm]|\.to\((?![\w.\[\]]*(?:(?<!self)(?<!args)\.device|dtype)[,)]|torch\.(?!device))"
    r"|device(?:_ids?)?\s*=(?!=|\s*[\w.\[\]]*(?<!self)(?<!args)\.device[,)\n])|\.device\(|Parallel\(|map_location|\.load\(|device_map"
)
"""For triage: a device argument, unless it is seen to be a tensor's device or a dtype."""
_STAGING_STEPS = 40
_GPU_WORDS = ("cuda", "CUDA", "torch.accelerator", "Parallel(", "device_map={")
# Apart, each pattern starts with a literal, which `re` finds many times faster.
_GPU_LITERALS = (
    r""""(?:[gG][pP][uU]|CPU)""",
    r"""'(?:[gG][pP][uU]|CPU)""",
    r"""\.to\(\[?["']?\d""",
    *(
        rf"""{word}\w*\s*[=(]\s*\[?["']?\d"""
        for word in ("evice", "EVICE", "gpu", "Gpu", "GPU", "rank", "RANK")
    ),
)


@dataclass(eq=False)
class Target:
    """A literal or a call that names a device, with the placements that it feeds."""

    site: Term
    where: Where
    index: int | None
    uses: list[tuple[Placement, Device]] = field(default_factory=list)

    @property
    def data_uses(self) -> list[tuple[Placement, Device]]:
        return [
            (placement, device) for placement, device in self.uses if placement.role in PLACES_DATA
        ]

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
    def is_default(self) -> bool:
        """Whether it only stands in for a choice that the user left open."""
        run = self.site.run
        if run.function is None and run is not run.module.run:
            return True
        if self.site in run.defaults:
            return not self._is_class_constant()
        home = run.function.home if run.function and run.function.name == "<lambda>" else None
        if home and any(getattr(t, "definition", None) is run.function for t in home.defaults):
            return True
        if any(_declares_default(user, self.site) for user in local_dependants(self.site)[:8]):
            return True
        return all(
            proves(device.guards, Proof.UNSET, Proof.EXACT)
            or any(
                other.where in CHOSEN | {Where.SAME_AS, Where.UNKNOWN}
                for other in placement.devices
            )
            for placement, device in self.data_uses or self.uses
        )

    def _is_class_constant(self) -> bool:
        """Capitals say that a class attribute is no setting."""
        stores = (user for user in local_dependants(self.site)[:4] if isinstance(user, Store))
        return any(last_name(store.target).isupper() for store in stores) and all(
            device.guards == placement.call.guards for placement, device in self.uses
        )


def _declares_default(user: Term, site: Term) -> bool:
    given = user.argument(None, "default") if isinstance(user, Call) else None
    return given is not None and given in local_dependants(site)


def all_placements(module: Module) -> list[Placement]:
    """The file's placements, but for those that only follow a tensor."""
    found = (placement for run in module.runs(PLACING) for placement in placements(run))
    return [placement for placement in found if not placement.follows_a_tensor]


def targets(module: Module, where: Where) -> list[Target]:
    """The file's targets of one kind: INDEX, CURRENT or INVALID."""
    if _exported_literals(module):
        module.project.note_search()
    return _targets(module, where)


@remembered
def _targets(module: Module, where: Where) -> list[Target]:
    found = {
        site: Target(t.site, t.where, t.index, list(t.uses))
        for site, t in _own_targets(module).items()
        if t.where is where
    }
    for name in _exported_literals(module):
        for other in modules_naming(module, name)[1:]:
            elsewhere = [p for run in other.runs(rf"\b{name}\b") for p in placements(run)]
            _collect(module, elsewhere, found)
    return [target for target in found.values() if target.where is where]


@remembered
def _own_targets(module: Module) -> dict[object, Target]:
    found: dict[object, Target] = {}
    if module.may_mention(_GPU_WORDS) or any(map(module.may_match, _GPU_LITERALS)):
        _collect(module, all_placements(module), found)
    return found


@remembered
def _exported_literals(module: Module) -> list[str]:
    return [
        store.target.id
        for store in (module.run.stores if module.may_mention(("cuda:",)) else ())
        if isinstance(store.target, Name) and isinstance(store.value, Const)
        if str(store.value.value).startswith("cuda:") and store not in module.run.defaults
    ]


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
