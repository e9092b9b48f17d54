"""Which lines a host without CUDA gets to, and which checks turn such a host away."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.devices.conditions import Fact, Proof, Topic, facts, guard_topics, topics
from devlint.devices.options import Option, option_at
from devlint.ir.definitions import Function, Module
from devlint.ir.memo import remembered
from devlint.ir.terms import Call, Collection, Either, Guard, Guards, Run, Term, written_parts
from devlint.project.callers import entries
from devlint.project.names import api
from devlint.project.resolve import constant, leaves
from devlint.torch_api import cuda
from devlint.torch_api.words import Meaning

_LONGEST_PROBE = 2
_COUNTS_GPUS = cuda.AVAILABLE | cuda.DEVICE_COUNT


def targets_mps(module: Module) -> bool:
    return "mps" in module.project.settings.targets


def is_the_helper(function: object) -> bool:
    """Whether it has the code that the port writes, which only answers what its callers ask."""
    if not isinstance(function, Function) or not function.may_mention("device_count"):
        return False
    first = next(iter(function.run.returns), None)
    given = first.argument(0) if isinstance(first, Call) and api(first) == "torch.device" else None
    if not isinstance(given, Either) or constant(given.yes) != "cuda":
        return False
    return list(function.run.params.values()) == leaves(given.no, 0)


def is_kept_to_cuda(term: Term, seen: frozenset[Run] = frozenset()) -> bool:
    """Whether a test keeps the targets from it, or from each call in its file that leads to it."""
    guards, function = term.guards, term.run.function
    while function:
        guards, function = guards + function.defined_under, function.outer
    if cuda_proofs(guards):
        return True
    seen |= {term.run}
    calls = [use.call for use in entries(term.run) if use.call.run not in seen]
    return bool(calls) and all(is_kept_to_cuda(call, seen) for call in calls)


def cuda_proofs(guards: Guards) -> list[Fact]:
    """What shows that CUDA is there. A check that only ends the program shows nothing."""
    return [
        fact
        for guard in guards
        if not is_a_refusal(Guard(guard.test, not guard.holds))
        for fact in facts((guard,))
        if fact.proof is Proof.GPU and _rules_out_the_targets(fact)
    ]


def _lists_a_target(fact: Fact) -> bool:
    """As `kind in ("cuda", "cpu")` does."""
    hosts = {"cpu", *fact.test.run.module.project.settings.targets}
    lists = (leaf for part in fact.test.parts for leaf in leaves(part))
    return any(
        constant(item) in hosts
        for listed in lists
        if isinstance(listed, Collection) and any(map(_is_cuda, listed.items))
        for item in listed.items
    )


def _is_cuda(item: Term) -> bool:
    return constant(item) == "cuda"


def _rules_out_the_targets(fact: Fact) -> bool:
    if _lists_a_target(fact):
        return False
    parts = list(written_parts(fact.test))
    options = [option for leaf in leaves(fact.subject) if (option := option_at(leaf))]
    switches = [option for option in options if option.meaning is not Meaning.DEVICE]
    if not targets_mps(fact.test.run.module):
        return not any(map(_asks_for_a_gpu_by_default, switches))
    is_any_accelerator = any(
        constant(part) == "cpu"
        or getattr(part, "name", "") == "is_cpu"
        or (isinstance(part, Call) and api(part).startswith("torch.accelerator."))
        for part in parts
    )
    return not (switches or is_any_accelerator)


def _asks_for_a_gpu_by_default(switch: Option) -> bool:
    if switch.meaning is Meaning.USE_CPU:
        # A switch that turns the GPU off starts off, also where its declaration is out of sight.
        return not constant(switch.default)
    flag = switch.term
    is_opt_out = isinstance(flag, Call) and constant(flag.argument(None, "action")) == "store_false"
    return is_opt_out or bool(constant(switch.default))


def _only_cuda_passes(fact: Fact) -> bool:
    if fact.subject is not None:
        # After another test of the device, this is the end of a list of cases.
        is_first = not guard_topics(fact.test.guards) & Topic.DEVICE
        return is_first and bool(topics(fact.test) & Topic.PLACEMENT) and not _lists_a_target(fact)
    parts = (leaf for part in written_parts(fact.test) for leaf in leaves(part))
    return fact.subject is None and any(
        isinstance(part, Call) and api(part) in _COUNTS_GPUS for part in parts
    )


def is_a_refusal(outcome: Guard) -> bool:
    """Whether this outcome raises or exits, and every host without CUDA has it."""
    test = outcome.test
    if outcome not in test.run.raising:
        return False
    passing = facts((Guard(test, not outcome.holds),))
    # `if args.cuda: assert is_available()` turns away only those who ask for a GPU.
    is_asked_for = guard_topics(tuple(g for g in test.guards if not g.by_exit)) & Topic.OPTION
    return not is_asked_for and any(
        fact.proof is Proof.GPU and _only_cuda_passes(fact) for fact in passing
    )


def refusals(run: Run) -> Iterator[Guard]:
    found = (guard for guard in run.raising if not guard.by_exit and is_a_refusal(guard))
    return iter(sorted(found, key=lambda guard: guard.test.order))


def is_a_probe(term: Term) -> bool:
    """Whether a short `try` is there to learn if this works."""
    return term in _probed(term.run)


@remembered
def _probed(run: Run) -> set[Term]:
    attempts: list[list[Term]] = [[]]
    for term in run.terms:
        if term.point.in_try and not term.point.in_handler:
            attempts[-1].append(term)
        elif attempts[-1]:
            attempts.append([])
    return {
        term
        for attempt in attempts
        if len({each.point.statement for each in attempt}) <= _LONGEST_PROBE
        if not attempt or not attempt[0].point.loops
        for term in attempt
    }
