"""How a signature is written: `INPUT dim INDEX -> same`.

The parameters are in their order, under their keywords. A method's first one is its receiver.

    INPUT       an operand: a tensor that must be where the other operands are
    INPUT?      ... which may also be a CPU tensor without dimensions
    INPUT#      ... which may also be a plain number
    INPUT=      ... which may be left out
    [TENSORS]   a list of operands
    *TENSORS    any number of operands, or one list of them
    dim         a number or a setting; a tensor there is read from any device
    dim=1       ... with a default that the result depends on
    x@cpu       a tensor that must be on the CPU
    x@numpy     converted to a NumPy array
    *           keywords only from here on
    ...         more numbers and settings

The result is where the operands are. After the arrow is whether it has dimensions:

    same        if an operand has
    dimensions  always
    along       taken to, since the call works along a dimension of its operand
    scalar      never
    unknown     it depends on ranks that the call does not show
    reduced     not without `dim`; else as `dropped`
    dropped     if `keepdim` is set, or `dim` shows that more are there than it takes away
    sized       if `size` or `shape` is not seen to be empty
    tiled       unless neither the operand nor the counts have
    like        unless `other` is seen to have none
    data        if `data` or `obj` is a sequence
    array       unless `ndarray` is seen to have none
    loss        not unless `reduction` is "none"
    pattern     if `equation` or `pattern` names any after its arrow
    none        the result is no tensor

`several` before one of these stands for a tuple of tensors. ` | ` parts overloads, of which torch
takes the first that fits.
"""

from __future__ import annotations

import re
from typing import NamedTuple

_PARAMETER = re.compile(r"(\*|\[)?(\w+)\]?(\?)?(#)?(?:@(cpu|numpy))?(?:(=)(-?\d+)?)?")


class Parameter(NamedTuple):
    name: str
    """In lower case, also where torch has a capital."""
    is_operand: bool
    is_list: bool
    is_variadic: bool
    is_keyword_only: bool
    is_optional: bool
    takes_scalar: bool
    takes_number: bool
    needs: str
    """`cpu`, `numpy` or nothing."""
    default: int | None


class Signature(NamedTuple):
    parameters: tuple[Parameter, ...]
    takes_more: bool
    result: str
    gives_several: bool


Table = dict[str, tuple[Signature, ...]]


def table(rows: dict[str, str], prefix: str = "") -> Table:
    """Each key holds names, and its value the overloads that they all have."""
    parsed = ((names, tuple(map(_signature, text.split(" | ")))) for names, text in rows.items())
    return {prefix + name: overloads for names, overloads in parsed for name in names.split()}


def _signature(text: str) -> Signature:
    listed, _, result = text.partition("->")
    spellings = listed.split()
    last = spellings.index("*") if "*" in spellings else len(spellings)
    parameters = tuple(
        _parameter(spelling, is_keyword_only=position > last)
        for position, spelling in enumerate(spellings)
        if spelling not in ("*", "...")
    )
    *several, kind = result.split() or ["unknown"]
    return Signature(parameters, "..." in spellings, kind, bool(several))


def _parameter(spelling: str, *, is_keyword_only: bool) -> Parameter:
    found = _PARAMETER.fullmatch(spelling)
    if found is None:
        raise ValueError(f"not a parameter: {spelling}")
    opening, name, scalar, number, needs, optional, default = found.groups()
    return Parameter(
        name.lower(),
        is_operand=name.isupper(),
        is_list=opening == "[",
        is_variadic=opening == "*",
        is_keyword_only=is_keyword_only,
        is_optional=bool(optional) or is_keyword_only,
        takes_scalar=bool(scalar),
        takes_number=bool(number),
        needs=needs or "",
        default=int(default) if default else None,
    )
