"""Where each tensor got onto its device. The result of a call inherits this from its operands."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, Literal

import torch
from torch import Tensor

from .. import session
from . import driver, sight, tags
from .state import state

How = Literal["default", "named", "current", "loaded", "batch", "opaque"]
"""No device was named; one was; a GPU without an index was; unpickling; a loader; TorchScript."""
_LENT_DEVICES = 256
_BLAME = {"loaded": 1, "batch": 0, "named": 2, "current": 2, "default": 3, "opaque": 0}


class Origin:
    code: CodeType | None = None
    """Of the innermost user code, if any was running."""
    instruction = line = 0
    is_direct = False
    """Whether that code made the call itself, and not through a library."""
    follows: Origin | None = None
    """If the device was read from a tensor, that tensor's origin."""
    in_subclass = False
    anchors: list[sight.Anchor] | tuple[()] = ()
    lifting: Any = None
    blame = 0
    """How surely this line is at fault if the tensor strays. A result inherits the least."""

    def __init__(self, how: How, operation: str) -> None:
        self.how, self.operation = how, operation


observer: Callable[[Origin, FrameType], None] | None = None
_lent: dict[int, tuple[torch.device, Origin | None]] = {}


def caller() -> FrameType:
    """The frame that made the call which the agent is handling."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(session.AGENT_FOLDER):
        frame = frame.f_back
    return frame


def here(how: How, operation: str, device: object = None) -> Origin:
    origin = Origin(how, operation)
    direct = caller()
    frame = session.user_frame(direct)
    if frame is None:
        return origin
    origin.code, origin.instruction, origin.line = frame.f_code, frame.f_lasti, frame.f_lineno
    origin.is_direct, origin.blame = frame is direct, _BLAME[how]
    origin.in_subclass = state.in_subclass
    if (lent := _lent.get(id(device))) is not None:
        origin.follows = source = (lent[1] and (lent[1].follows or lent[1])) or Origin(how, "")
        origin.blame = source.blame
    may_be_mended = how in ("default", "current") and origin.is_direct
    if session.current.proposes_fixes and may_be_mended and driver.memory:
        origin.anchors = sight.anchors(frame)
    if observer is not None:
        observer(origin, frame)
    return origin


def asked_for(device: torch.device, operation: str) -> Origin:
    is_current = device.type == "cuda" and device.index is None
    return here("current" if is_current else "named", operation, device)


def lend(device: torch.device, held: Any) -> torch.device:
    """Remember for a while which tensor's `.device` this is. A device takes no attribute."""
    if len(_lent) >= _LENT_DEVICES:
        _lent.clear()
    _lent[id(device)] = device, tags.origin_of_holder(held)
    return device


def inherited(inputs: list[Tensor], holders: list[Any], gpu: int | None) -> Origin | None:
    first: Origin | None = tags.origin_of_holder(holders[0])
    if len(holders) == 1 or (gpu is not None and tags.gpu_of_holder(holders[0]) == gpu):
        return first
    with tags.unwatched():
        found = [
            (tensor.dim() == 0, tags.origin_of_holder(held))
            for tensor, held in zip(inputs, holders, strict=True)
            if tags.gpu_of_holder(held) == gpu
        ]
    least = min(found, key=lambda each: (each[0], each[1].blame if each[1] else -1), default=None)
    return least[1] if least else first
