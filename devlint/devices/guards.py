"""The tests that a body runs under, as far as its own file shows."""

from __future__ import annotations

from devlint.devices.conditions import Proof, Topic, guard_topics, proves
from devlint.ir.memo import remembered
from devlint.ir.terms import Const, Run, Term, written_parts
from devlint.ir.uses import stored_in
from devlint.project.callers import entries
from devlint.project.classes import owner_of
from devlint.project.names import last_name
from devlint.torch_api.words import GPU_WORDS, words


@remembered
def is_entered_under(run: Run, about: Topic) -> bool:
    """Whether a test on that topic is on each way to the body, or decides if it is defined."""
    pending, is_tested = [run], False
    for body in pending:
        if body.function and guard_topics(body.function.defined_under) & about:
            is_tested = True
            continue
        calls = [use.call for use in entries(body) if use.call.run is not body]
        if not calls:
            return False
        for call in calls:
            if guard_topics(call.guards) & about:
                is_tested = True
            elif call.run not in pending:
                pending.append(call.run)
    return is_tested


def is_guarded(term: Term, about: Topic = Topic.DEVICE) -> bool:
    return bool(guard_topics(term.guards) & about) or is_entered_under(term.run, about)


def only_under(term: Term, *proofs: Proof, seen: frozenset[Run] = frozenset()) -> bool:
    """Whether the term, or every call in its file that leads to it, has one of the proofs."""
    function = term.run.function
    if proves((*term.guards, *(function.defined_under if function else ())), *proofs):
        return True
    calls = [use.call for use in entries(term.run) if use.call.run not in seen | {term.run}]
    return bool(calls) and all(only_under(call, *proofs, seen=seen | {term.run}) for call in calls)


def has_a_fallback(term: Term) -> bool:
    """Whether it is tried, and a handler then turns to the CPU or answers False."""
    later = term.run.terms[term.order :] if term.point.in_try else ()
    return any(
        each.point.in_handler and (getattr(each, "method", None) == "cpu" or _gives_up(each))
        for each in later
    )


def _gives_up(term: Term) -> bool:
    if not isinstance(term, Const):
        return False
    return term.value == "cpu" or (
        term.value is False and (term in term.run.returns or bool(stored_in(term)))
    )


def is_a_test(run: Run) -> bool:
    function, owner = run.function, owner_of(run)
    while function and function.outer:
        function = function.outer
    is_named = function is not None and function.name.startswith("test")
    return is_named or (owner is not None and "test" in words(owner.name))


def is_a_gpu_test(run: Run) -> bool:
    """Whether it is in a test that is marked for a GPU, itself or through its class or file."""
    function, owner = run.function, owner_of(run)
    while function and function.outer:
        function = function.outer
    marks = [*(function.decorators if function else ()), *(owner.decorators if owner else ())]
    marks += filter(None, [run.module.run.final.get("pytestmark")])
    return is_a_test(run) and any(
        words(last_name(part)) & GPU_WORDS for mark in marks for part in written_parts(mark)
    )
