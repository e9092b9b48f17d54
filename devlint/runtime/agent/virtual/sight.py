"""What the user's frame shows of a fault: the names of its operands, and the devices at hand."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .. import session
from . import driver, tags

_CUDA = re.compile(r"cuda(?::(\d+))?")
_MOST_ATTRIBUTES = 200


class Anchor(NamedTuple):
    """A variable from which a fix could take a GPU."""

    name: str
    kind: str
    """`tensor`, `device` or `module`."""
    gpu: int
    origin: object


def _is(value: object, kind: type) -> bool:
    return issubclass(type(value), kind)  # `isinstance` would wake a lazy proxy.


def _variables(frame: FrameType) -> Iterator[tuple[str, Any]]:
    """The locals and their attributes, and the globals that are named for a device."""
    own = {name: value for name, value in frame.f_locals.items() if name.isidentifier()}
    yield from own.items()
    yield from (
        (n, v) for n, v in list(frame.f_globals.items()) if "device" in n.lower() and n not in own
    )
    for name, value in own.items():
        attributes = attributes_of(value)
        if len(attributes) <= _MOST_ATTRIBUTES and not _is(value, type(sys)):
            yield from ((f"{name}.{key}", each) for key, each in attributes.items())


def attributes_of(value: object) -> dict[str, Any]:
    try:
        found = dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        return {}
    if _is(value, torch.nn.Module):
        for registry in ("_parameters", "_buffers", "_modules"):
            found.update(found.pop(registry, {}).items())
    return {key: each for key, each in found.items() if str(key).isidentifier()}


def anchors(frame: FrameType) -> list[Anchor]:
    found = []
    for name, value in _variables(frame):
        kind, gpu, origin = "tensor", None, None
        is_device = _is(value, torch.device) or (type(value) is str and "device" in name.lower())
        if _is(value, torch.nn.Module):
            kind, value = "module", _first_weight(value)
        if _is(value, Tensor):
            gpu, origin = tags.gpu_of(value), tags.origin_of(value)
        elif is_device and (match := _CUDA.fullmatch(str(value))):
            kind, gpu = "device", int(match[1] or driver.current())
        if gpu is not None:
            found.append(Anchor(name, kind, gpu, origin))
    return found


def _first_weight(module: torch.nn.Module) -> Tensor | None:
    try:
        return next(torch.nn.Module.parameters(module), None)
    except AttributeError:  # It is still being built.
        return None


def names_of(tensor: Tensor, frame: FrameType) -> list[str]:
    return [name for name, value in _variables(frame) if value is tensor]


def _callee(frame: FrameType) -> FrameType:
    callee = sys._getframe()
    while callee.f_back is not None and callee.f_back is not frame:
        callee = callee.f_back
    return callee


def callee_name(frame: FrameType) -> str:
    """Of the function whose `arguments` these are; `__call__` for a module."""
    callee = _callee(frame)
    if callee.f_code is torch.nn.Module.__call__.__code__:
        return "__call__"
    return operation() if callee.f_code.co_name == "__torch_function__" else callee.f_code.co_name


def arguments(frame: FrameType, is_stray: Callable[[Tensor], bool]) -> list[dict[str, Any]]:
    """The tensors among the arguments of the call that `frame` is making.

    The `position` of a method's receiver is -1, and `element` is a place in a list.
    """
    callee = _callee(frame)
    given = callee.f_locals
    if callee.f_code.co_name == "__torch_function__" and "func" in given:
        owner = getattr(given["func"], "__qualname__", "").partition(".")[0]
        start = -1 if owner in ("Tensor", "TensorBase") else 0
        slots = [(position, None, value) for position, value in enumerate(given["args"], start)]
        keywords = given["kwargs"] or {}
    elif callee.f_code.co_filename.startswith(session.AGENT_FOLDER):
        return []
    else:
        names, more, named, _ = inspect.getargvalues(callee)
        count = callee.f_code.co_argcount
        listed = [(name, given.get(name)) for name in names[:count]]
        listed += [(None, value) for value in given.get(more or "", ())]  # type: ignore[misc]
        start = -1 if names[:1] == ["self"] else 0
        slots = [(position, *each) for position, each in enumerate(listed, start)]  # type: ignore[misc]
        keywords = {
            **{name: given.get(name) for name in names[count:]},
            **given.get(named or "", {}),
        }
    return [
        {
            "position": position,
            "keyword": keyword,
            "element": element,
            "device": tags.device_name(tags.gpu_of(tensor)),
            "is_stray": is_stray(tensor),
            "has_dimensions": tensor.dim() > 0,
        }
        for position, keyword, value in (*slots, *((None, k, v) for k, v in keywords.items()))
        for element, tensor in (
            enumerate(value) if type(value) in (list, tuple) else [(None, value)]
        )
        if _is(tensor, Tensor)
    ]


def operation() -> str:
    """The name of the torch function that the mode is handling."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_name != "__torch_function__":
        frame = frame.f_back
    return getattr(frame.f_locals.get("func"), "__name__", "") if frame else ""
