"""Edits that keep a statement or an expression to hosts with CUDA."""

from __future__ import annotations

import re

from devlint.devices.cuda_literals import written_around
from devlint.findings import Edit
from devlint.fixes.edits import (
    after,
    before,
    edit,
    is_simple_statement,
    quoted_for,
    source,
    spell,
    statement_lines,
)
from devlint.fixes.port.choice import indent_unit
from devlint.ir.terms import Call, Collection, Either, Format, Store, Term

Edits = tuple[Edit, ...]
HAS_CUDA = "torch.cuda.is_available"
HAS_CUDA_UNSTARTED = "torch.cuda.device_count"
"""For a line that did not start CUDA, and may come before a mask or a fork."""


def cuda_test(at: Term, function: str = HAS_CUDA) -> tuple[str, Edits] | None:
    spelt = spell(at, function)
    return spelt and (f"{spelt[0]}()", spelt[1])


def only_with_cuda(term: Term, first: Term | None = None) -> Edits | None:
    """Put the statement around a term under a test, with those from `first` on."""
    module, test = term.run.module, cuda_test(term)
    found = statement_lines(term) if is_simple_statement(term) else None
    if found is None or test is None:
        return None
    start, end, indent = found
    if first and (above := statement_lines(first)):
        start = above[0]
    text, unit = module.syntax.text, indent_unit(module)
    if re.search(r"\"\"\"|'''|\\\n", text[start:end]):
        return None  # Indenting could change a string.
    later = (start + line.end() for line in re.finditer(r"\n(?=.)", text[start:end]))
    return (
        edit(module, start, start, f"{indent}if {test[0]}:\n{unit}"),
        *(edit(module, offset, offset, unit) for offset in later),
        *test[1],
    )


def or_else(term: Term, otherwise: str, function: str = HAS_CUDA) -> Edits | None:
    """Make `term if CUDA else otherwise` of an expression."""
    test = cuda_test(term, function)
    return test and conditional(term, test[0], otherwise, test[1])


def _with_a_wider_test(choice: Either, test: str, otherwise: str) -> Edits | None:
    """No line grows into nested conditionals. One that has the other side already gains a test."""
    asked = choice.test
    if asked is None:
        return None
    if source(choice.yes) == otherwise:
        return (after(asked, f" or not {test}"),)
    return also(asked, test) if source(choice.no) == otherwise else None


def also(asked: Term, test: str) -> Edits:
    is_loose = isinstance(asked, Either) or getattr(asked, "operator", "") == "or"
    if is_loose and not getattr(asked.node, "lpar", None):
        return before(asked, "("), after(asked, f") and {test}")
    return (after(asked, f" and {test}"),)


def conditional(term: Term, test: str, otherwise: str, imports: Edits = ()) -> Edits | None:
    around = written_around(term)
    if isinstance(choice := around if isinstance(around, Either) else term, Either):
        widened = _with_a_wider_test(choice, test, otherwise)
        return widened and (*widened, *imports)
    tail = quoted_for(term, f" if {test} else {otherwise}")
    stands_alone = (
        around is None
        or isinstance(around, Store | Format)
        or (isinstance(around, Call) and around.function is not term)
        or (isinstance(around, Collection) and around.exact)
    )
    if stands_alone:
        return after(term, tail), *imports
    return before(term, "("), after(term, f"{tail})"), *imports
