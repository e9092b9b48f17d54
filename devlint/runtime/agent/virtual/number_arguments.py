"""Finds the tensors that a call reads as plain numbers. Those may be on any device."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from torch import Tensor

from . import tags
from .mixing import Slot
from .schemas import overloads

Signature = dict[Slot, str]
"""The type of each parameter, under its position and under its keyword."""


@cache
def _signatures(name: str, function: Callable[..., Any]) -> list[Signature]:
    if inspect.isfunction(function):
        # Other functions in Python may pass their arguments on in any order.
        if function.__module__ != "torch.nn.functional":
            return []
        parameters = inspect.signature(function).parameters.values()
        listed = [
            [
                (p.name, "Tensor" if p.annotation is p.empty else str(p.annotation))
                for p in parameters
            ]
        ]
    else:
        listed = [
            [(given.name, given.type.annotation_str) for given in overload._schema.arguments]
            for overload in overloads(name)
            if overload._schema.arguments and "Tensor" in str(overload._schema.arguments[0].type)
        ]
    return [
        {
            slot: kind
            for position, (keyword, kind) in enumerate(parameters)
            for slot in (position, "input" if keyword == "self" else keyword)
        }
        for parameters in listed
    ]


def _takes(kind: str, value: Any) -> bool:
    if isinstance(value, Tensor):
        return "Tensor" in kind or tags.element_count(value) == 1
    return "Tensor" not in kind or not isinstance(value, (int, float))


def without_numbers(
    name: str, function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The arguments, with None for each that no overload which fits the call takes as a tensor."""
    given: dict[Slot, Any] = dict([*enumerate(arguments), *keywords.items()])
    known = [each for each in _signatures(name, function) if given.keys() <= each.keys()]
    # Torch wraps the number in `add(x, 2)` in a tensor, so the schemas may all seem not to fit.
    fitting = [each for each in known if all(_takes(each[s], v) for s, v in given.items())] or known

    def kept(slot: Slot) -> Any:
        is_number = fitting and not any("Tensor" in each[slot] for each in fitting)
        return None if is_number else given[slot]

    return tuple(map(kept, range(len(arguments)))), {name: kept(name) for name in keywords}
