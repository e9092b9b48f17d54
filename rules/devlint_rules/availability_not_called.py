"""GPU202: `is_available` is tested without being called."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from devlint.rulekit import (
    Attribute,
    Call,
    Draft,
    Module,
    Name,
    Operation,
    Rule,
    Term,
    cuda,
    error,
    fixes,
    last_name,
    leaves,
    qualified,
    users,
)


def check(module: Module) -> Iterator[Draft]:
    for run in module.bodies:
        for term in run.terms:
            if (
                isinstance(term, Attribute | Name)
                and last_name(term) == "is_available"
                and _is_taken_as_answer(term)
            ):
                message = (
                    f"`{term.text}` is a function, which is always true, so this test cannot "
                    "notice a host without a GPU"
                )
                yield error(term, message, fix=partial(fixes.call_it, term))


def _is_taken_as_answer(term: Term) -> bool:
    if qualified(term) not in cuda.AVAILABLE | cuda.OTHER_AVAILABLE or term in term.run.targets:
        return False
    reads = (
        t for run in term.run.module.bodies for t in run.terms if isinstance(t, Name | Attribute)
    )
    later = [found for found in reads if found is term or term in leaves(found)]
    if any(
        isinstance(user, Call) and user.function is found
        for found in later
        for user in users(found)
    ):
        return False
    return any(
        found in found.run.tests
        or any(
            isinstance(user, Operation) and user.operator in ("and", "==", "is")
            for user in users(found)
        )
        for found in later
    )


RULE = Rule(
    code="GPU202",
    name="availability-not-called",
    summary="`is_available` is tested without being called",
    explanation="""\
A function object is always true. So `if torch.cuda.is_available:` takes the GPU path on every
host, and the CPU fallback never runs. Keeping the function to call it later is fine.
""",
    fix="""\
Unsafe: calls it. A branch that never ran comes to life, and the call fixes the set of visible
GPUs.
""",
    bad="""\
import torch

device = "cuda" if torch.cuda.is_available else "cpu"
""",
    good="""\
import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
""",
    check=check,
    precedence=90,
)
