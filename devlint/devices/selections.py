"""The places where the hardware alone decides between a GPU and the CPU."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from devlint.devices.conditions import Proof, Topic, beyond, facts, guard_topics, proves, topics
from devlint.devices.devices import CHOSEN, Device, Where, devices
from devlint.devices.options import (
    Option,
    fields,
    holder_of,
    is_configuration,
    option_reads,
    table_options,
)
from devlint.devices.placements import PLACES_DATA, Placement, Role, placements_at
from devlint.devices.targets import all_placements, is_staged_for_collective
from devlint.ir.definitions import Class, Module
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Const,
    Guard,
    Guards,
    Name,
    Operation,
    Param,
    Run,
    Store,
    Term,
    path_of,
    written_parts,
)
from devlint.ir.uses import call_of, dependants, stored_in, users
from devlint.project.callers import entries
from devlint.project.classes import is_constructor, method_runs, owner_of
from devlint.project.names import api, definition_of, last_name, qualified
from devlint.project.resolve import constant, leaves
from devlint.torch_api import cuda
from devlint.torch_api.words import Meaning, meaning_of

_USER = Topic.OPTION | Topic.PLACEMENT | Topic.GPU_FEATURE


@dataclass(frozen=True)
class Selection:
    test: Term
    gpu_sites: tuple[Term, ...]
    """The moves and device names that the test selects."""
    consumers: tuple[Run, ...]
    """The other bodies that place data by its outcome."""

    @property
    def hardware_test(self) -> Term:
        """The part of the test that is true where there is a GPU."""
        test = self.test
        while isinstance(test, Operation) and test.operator == "not":
            test = test.operands[0]
        return test

    def _stores(self) -> list[Store]:
        starts = (self.test, *self.gpu_sites)
        return [t for start in starts for t in dependants(start, 12) if isinstance(t, Store)]

    @property
    def sets_an_option(self) -> bool:
        """Whether the outcome is written into the configuration, where it looks like an option."""
        return any(is_configuration(holder_of(store.target)) for store in self._stores())

    def is_derived(self, option: Option) -> bool:
        """Whether the file computes this option itself, so that it is not the user's."""
        if option.is_flag or self._overwrites(option):
            return False
        return self._fills_in(option) or any(
            last_name(store.target) == option.name
            and not isinstance(store.target, Name)
            and _is_from_hardware(store.value)
            for run in self.test.run.module.runs(option.name)
            for store in run.stores
        )

    def _overwrites(self, option: Option) -> bool:
        """Whether the outcome replaces a parameter that the body has just kept, and never tests."""
        given = option.term
        if not isinstance(given, Param) or given.run is not self.test.run:
            return False
        kept = {path_of(held) or "" for read in users(given) for held in stored_in(read)}
        tested = (part for test in given.run.tests for part in written_parts(test))
        return kept.union([given.name]).isdisjoint(map(path_of, tested)) and any(
            path_of(target) in kept for site in self.gpu_sites for target in stored_in(site)
        )

    def _fills_in(self, option: Option) -> bool:
        """Whether the outcome is passed under the option's name, to build what holds the option."""
        outcome = {term for site in self.gpu_sites for term in dependants(site, 12)}
        reads = {read for read, other in option_reads(self.test.run) if other.name == option.name}
        return any(
            not reads.isdisjoint(dependants(call))
            for call in outcome
            if isinstance(call, Call) and call.argument(None, option.name) in outcome
        )

    def means_something_else(self, option: Option) -> bool:
        """Whether the file uses the option only to say where some tensors are kept."""
        return _only_parks(self.test.run.module, option.name)


@remembered
def _only_parks(module: Module, name: str) -> bool:
    guarded = [
        call
        for call in module.calls(name)
        if call.method in ("cpu", "cuda", "to")
        and any(last_name(part) == name for g in call.guards for part in written_parts(g.test))
    ]
    return any(call.method == "cpu" for call in guarded) and not any(
        call.discarded for call in guarded
    )


def _is_from_hardware(value: Term) -> bool:
    found = [topics(value), *(guard_topics(device.guards) for device in devices(value))]
    return any(topic & Topic.HARDWARE for topic in found)


def hardware_selections(run: Run) -> Iterator[Selection]:
    sites: dict[Term, list[Term]] = {}
    for site, guards in _gpu_sites(run):
        if _is_up_to_the_user(guards) or site in run.defaults:
            continue
        deciding = [g for g in guards if topics(g.test) & Topic.HARDWARE and _selects(g)]
        if deciding and not topics(deciding[-1].test) & (Topic.DISTRIBUTED | Topic.RANK):
            sites.setdefault(deciding[-1].test, []).append(site)
    for test, found in sites.items():
        used = [placement for site in found for placement in _consumers(site)]
        if (
            (used or _is_handed_out(found))
            and not _heeds_the_user(used)
            and not _is_only_a_default(found)
            and not _callers_heed(run)
            and not _tries_both(found)
        ):
            others = dict.fromkeys(
                p.call.run for p in used if p.call.run is not run and p.call.run.caller is None
            )
            yield Selection(test, tuple(found), tuple(others))


def _is_up_to_the_user(guards: Guards) -> bool:
    asked = tuple(guard for guard in guards if not _asks_for_other_hardware(guard.test))
    return bool(guard_topics(asked) & _USER)


def _asks_for_other_hardware(test: Term) -> bool:
    """As the further steps of a ladder from CUDA over MPS to the CPU do."""
    if isinstance(test, Operation) and test.operator in ("and", "or", "not"):
        return all(map(_asks_for_other_hardware, test.operands))
    if not isinstance(test, Call):
        return False
    if api(test) in ("hasattr", "getattr"):
        return any(qualified(holder).startswith("torch") for holder in test.positional[:1])
    return api(test) in cuda.OTHER_AVAILABLE | cuda.OTHER_BUILT


def _selects(guard: Guard) -> bool:
    """Whether the guard proves a GPU, and its other outcome goes on without one."""
    if not proves((guard,), Proof.GPU) or (
        proves((guard,), Proof.SOME_COUNT) and getattr(guard.test, "operator", "") == "=="
    ):
        return False
    other = Guard(guard.test, not guard.holds)
    if other in guard.test.run.raising:
        return False
    return not guard.by_exit or any(
        (value.guards and value.guards[-1] == other and not isinstance(value, Const))
        or getattr(value, "value", None) == "cpu"
        for value in guard.test.run.returns
    )


def _gpu_sites(run: Run) -> Iterator[tuple[Term, Guards]]:
    for term in run.terms:
        if (
            (isinstance(term, Const) and str(term.value).partition(":")[0] == "cuda")
            or (
                isinstance(term, Call)
                and (term.method == "cuda" or api(term) in cuda.DATA_PARALLEL)
            )
            or (isinstance(term, Call) and api(term) == "torch.accelerator.current_accelerator")
            or (_is_a_cuda_type(term) and not call_of(term))
        ):
            yield term, term.guards


def _is_a_cuda_type(term: Term) -> bool:
    is_spelt_so = isinstance(term, Attribute) and term.name in cuda.LEGACY_TYPES
    return is_spelt_so and qualified(term) in cuda.CUDA_TYPES


def _consumers(site: Term) -> Iterator[Placement]:
    """The placements of data in the file that a GPU site leads to."""
    if isinstance(site, Call) and not api(site).startswith("torch.accelerator"):
        if not is_staged_for_collective(site):
            yield next(iter(placements_at(site)), Placement(site, Role.MOVE, None))
        return
    known = _placements_by_source(site.run.module)
    fed = dict.fromkeys((*known.get(site.node, ()), *known.get(site, ())))
    yield from (placement for placement in fed if not is_staged_for_collective(placement.call))


@remembered
def _placements_by_source(module: Module) -> dict[object, list[Placement]]:
    """By the node that names their device, or by the tensor type that they call."""
    found: dict[object, list[Placement]] = {}
    for placement in all_placements(module):
        if placement.role in PLACES_DATA or placement.role is Role.HAND_ON:
            types = leaves(placement.call.function) if placement.spec is None else []
            for source in (*(device.source.node for device in placement.devices), *types):
                found.setdefault(source, []).append(placement)
    return found


def _heeds_the_user(used: list[Placement]) -> bool:
    """Whether an option overrides the outcome, or decides each time whether it is used."""
    is_overridden = any(
        device.where in CHOSEN
        or device.where is Where.SAME_AS
        or _is_up_to_the_user(beyond(device.guards, placement.call.guards))
        for placement in used
        for device in placement.devices
        if not _only_counts_without_a_gpu(device)
    )
    is_always_asked = bool(used) and all(guard_topics(p.call.guards) & _USER for p in used)
    return is_overridden or is_always_asked


def _is_handed_out(sites: list[Term]) -> bool:
    """Whether the outcome is returned or kept as a device, for code out of sight to place with."""
    later = [term for site in sites for term in dependants(site, 8)]
    kept = (term.target for term in later if isinstance(term, Store))
    is_kept = any(
        meaning_of(last_name(target)) is Meaning.DEVICE
        and (not isinstance(target, Name) or not target.run.function)
        for target in kept
    )
    return is_kept or any(term in term.run.returns for term in later)


def _only_counts_without_a_gpu(device: Device) -> bool:
    return device.where is Where.OPTION and any(
        fact.proof is Proof.CPU and fact.subject is None and fact.test.order > device.source.order
        for fact in facts(device.guards)
        if fact.test.run is device.source.run
    )


def _is_only_a_default(sites: list[Term]) -> bool:
    later = {term for site in sites for term in dependants(site, 12)}
    return any(isinstance(term, Call) and term.argument(None, "default") in later for term in later)


def _callers_heed(run: Run) -> bool:
    found = entries(run)
    return any(guard_topics(use.call.guards) & _USER for use in found)


def _tries_both(sites: list[Term]) -> bool:
    """Whether a helper that is given the GPU here has been given the CPU, as in a comparison."""
    calls = [user for site in sites for user in users(site) if isinstance(user, Call)]
    return any(
        other.function.text == call.function.text
        and other.order < call.order
        and not beyond(other.guards, call.guards)
        and any(constant(given.value) == "cpu" for given in other.arguments)
        for call in calls
        if definition_of(call.function)
        for other in call.run.calls
    )


@remembered
def _options_in_tables(run: Run) -> list[Option]:
    return list(table_options(run))


def visible_options(run: Run) -> Iterator[tuple[Term | None, Option]]:
    """The device options within reach of a body, each with a place where the body can read it."""
    yield from option_reads(run)
    yield from ((None, option) for option in _options_in_tables(run))
    for param in run.params.values():
        defined = definition_of(param.annotation) if isinstance(param, Param) else None
        if isinstance(defined, Class):
            yield from ((None, option) for option in fields(defined))
    if owner := owner_of(run):
        yield from ((None, option) for option in fields(owner))
        if run.function and run.function.is_decorated("staticmethod", "classmethod"):
            return  # There is no object yet, to have been given an option.
        for method in method_runs(owner, r"(?i:cuda|gpu|cpu|device)"):
            for _, option in option_reads(method) if method is not run else ():
                is_its_own = isinstance(option.term, Param) and option.term.run is method
                if is_constructor(method) or not is_its_own:
                    yield None, option
