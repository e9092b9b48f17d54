"""Tests whose only use is to raise."""

from __future__ import annotations

import re

from devlint.devices.flow import users
from devlint.ir.definitions import Module
from devlint.ir.terms import Guard, Imported, Operation, Term
from devlint.project.classes import owner_of
from devlint.torch_api.words import words

_CUDA_TYPE = re.compile(r"torch\.cuda\.\w+Tensor")


def only_spares_a_worse_error(stuck: Term, outcome: bool) -> bool:
    """Whether a test that always has this outcome just fails to raise, in a class built on CUDA.

    The run that it should have stopped then stops further on, with a less helpful message.
    """
    test = stuck
    while len(outer := users(test)) == 1 and isinstance(outer[0], Operation):
        test = outer[0]
        if test.operator not in ("not", "and", "or"):
            return False
        outcome = outcome != (test.operator == "not")
    is_a_check = Guard(test, not outcome) in stuck.run.raising
    return is_a_check and bool(owner_of(stuck.run)) and _is_built_on_cuda(stuck.run.module)


def _is_built_on_cuda(module: Module) -> bool:
    """Whether it imports CUDA kernels, or spells out the types of CUDA tensors."""
    return bool(_CUDA_TYPE.search(module.syntax.code)) or any(
        "cuda" in words(term.module) and not term.module.startswith("torch.")
        for term in module.run.terms
        if isinstance(term, Imported)
    )
