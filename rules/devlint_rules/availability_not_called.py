"""GPU202: `is_available` is tested without being called."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.rulekit import (
    Attribute,
    Call,
    Module,
    Name,
    Operation,
    Repair,
    Report,
    Rule,
    Term,
    append,
    cuda,
    dependants,
    last_name,
    leaves,
    only_spares_a_worse_error,
    qualified,
    users,
)


def check(module: Module) -> Iterator[Report]:
    for run in module.runs(r"is_available\b(?!\()"):
        for term in run.terms:
            if (
                isinstance(term, Attribute | Name)
                and last_name(term) == "is_available"
                and _is_taken_as_answer(term)
                and not only_spares_a_worse_error(term, True)
            ):
                message = (
                    f"`{term.text}` is a function, which is always true, so this test cannot "
                    "notice a host without a GPU"
                )
                yield Report(term, "error", message, (), Repair("call it", append(term, "()")))


def _is_taken_as_answer(term: Term) -> bool:
    if qualified(term) not in cuda.AVAILABLE | cuda.OTHER_AVAILABLE or term in term.run.targets:
        return False
    later = [
        found
        for found in dependants(term, into_callees=False)
        if found is term or term in leaves(found)
    ]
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
host, and the CPU fallback never runs. Keeping the function to call it later is fine. A check that
only raises is left alone in a class built on CUDA kernels or types, which fails there anyway.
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
    needs=("is_available",),
    precedence=90,
)
