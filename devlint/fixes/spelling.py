"""Fixes for devices that torch refuses as they are written."""

from __future__ import annotations

import re

from devlint.devices.effects import Effect
from devlint.devices.placements import Placement
from devlint.findings import Fix
from devlint.fixes import safe
from devlint.fixes.edits import before, replace, source
from devlint.fixes.forms import make_fix
from devlint.fixes.ranks import replace_index
from devlint.ir.terms import Collection, Const, Term
from devlint.ir.uses import users
from devlint.project.resolve import constant

_ONE_GPU = re.compile(r"\s*(?:gpu|cuda)?[\s:_]*(\d*)\s*", re.IGNORECASE)


def respell(site: Term) -> Fix | None:
    if not isinstance(site, Const):
        return None
    text = str(site.value)
    found = _ONE_GPU.fullmatch(text)
    if text.strip().lower() == "cpu":
        meant = "cpu"
    elif found:
        meant = f"cuda:{int(found[1])}" if found[1] else "cuda"
    else:
        return None
    quote = source(site)[-1]
    return make_fix(
        f'write "{meant}"', (replace(site, f"{quote}{meant}{quote}"),), safe.respelt(site)
    )


def strip_prefix(text: Term) -> Fix | None:
    if not isinstance(text, Const) or len(users(text)) != 1:
        return None
    numbers = re.findall(r"\d+", str(text.value))
    quote = source(text)[-1]
    return (
        make_fix("write the numbers alone", (replace(text, quote + ",".join(numbers) + quote),))
        if numbers
        else None
    )


def renumber(index: Term, position: int | None, placement: Placement, mask: Effect) -> Fix | None:
    if position is None or (
        isinstance(index, Const) and len(users(index)) > 1 and not isinstance(index.value, str)
    ):
        return None
    listed = placement.spec.items if isinstance(placement.spec, Collection) else ()
    if len(listed) > str(constant(mask.value)).count(",") + 1:
        return None  # Two of them would get one number.
    if isinstance(index, Const) and isinstance(index.value, str):
        quote = source(index)[-1]
        change = replace(index, f"{quote}cuda:{position}{quote}")
    else:
        change = replace_index(index, position)
    return make_fix(
        f"use GPU {position}, its number under the mask",
        (change,),
        safe.renumbered(index, placement, mask),
    )


def name_non_blocking(argument: Term) -> Fix:
    return make_fix("name the argument", (before(argument, "non_blocking="),))
