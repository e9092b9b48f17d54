"""Moves what tests make to a GPU, and tells the project's own faults from what that stirs up."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any

import torch
from torch import Tensor

from .. import errors, layout, session
from ..patching import wrap
from . import driver, origins, tags

GPU = 1
"""Not the current one, so that a bare `.cuda()` in the project shows too."""
Call = tuple[int, CodeType, int]
"""A call from a test into the project: the test's frame, its code and the instruction."""


@dataclass(frozen=True)
class _Circumstances:
    """In which the project's code made a tensor."""

    call: Call | None
    owners: frozenset[int]
    """The objects that may have kept it, and that no test could have moved."""
    is_constant: bool


_is_accepted: Callable[[errors.Record], bool] | None = None
_building: dict[FrameType, list[torch.nn.Module]] = {}
"""For each call from a test that is still running, the modules that it has begun."""


def is_on() -> bool:
    return _is_accepted is not None


def is_accepted(fault: errors.Record) -> bool:
    """Whether the user has suppressed this fault."""
    return _is_accepted is not None and _is_accepted(fault)


def _is_test(frame: FrameType) -> bool:
    return layout.is_test_code(frame.f_code.co_filename)


def _is_project(code: CodeType | None) -> bool:
    return code is not None and not layout.is_test_code(code.co_filename)


def _up_to_the_test(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = None if _is_test(frame) else frame.f_back


def _receiver(frame: FrameType) -> object:
    return frame.f_locals.get("self") if frame.f_code.co_varnames[:1] == ("self",) else None


def _call(frames: Sequence[FrameType]) -> Call | None:
    last = frames[-1]
    return (id(last), last.f_code, last.f_lasti) if _is_test(last) else None


def _note_circumstances(origin: origins.Origin, frame: FrameType) -> None:
    if _is_test(frame) or origin.how == "batch":
        origin.blame = 0
        return
    frames = list(_up_to_the_test(frame))
    own = [each for each in frames[:-1] if session.is_user_file(each.f_code.co_filename)]

    def is_stuck(owner: object) -> bool:
        """A test on a GPU would have passed a device, or called `to`, if it could."""
        if not origin.is_direct or owner is None:
            return False
        can_move = hasattr(type(owner), "to") or hasattr(type(owner), "cuda")
        return isinstance(owner, torch.nn.Module) or (origin.how == "default" and not can_move)

    origin.lifting = _Circumstances(
        _call(frames),
        frozenset(map(id, filter(is_stuck, map(_receiver, own)))),
        is_constant=any(each.f_code.co_name == "<module>" for each in own),
    )


def is_projects_own(operands: Sequence[Tensor], frame: FrameType | None, error: Exception) -> bool:
    """Whether the fault would be there too had the test been written for a GPU."""
    if frame is None or not _is_project(frame.f_code):
        return False
    if len(operands) == 1:  # NumPy counts, but lengths that a test would keep on the CPU do not.
        return isinstance(error, TypeError)
    origin: origins.Origin | None = tags.origin_of(operands[0])
    made: _Circumstances | None = (origin.follows or origin).lifting if origin else None
    if origin is None or made is None or not _is_project(origin.code):
        return False
    frames = list(_up_to_the_test(frame))
    is_state = any(id(_receiver(each)) in made.owners for each in frames[:-1])
    return made.is_constant or is_state or made.call == _call(frames)


def lifts(origin: origins.Origin) -> bool:
    """Whether a tensor that is being made without a device goes to the GPU."""
    return is_on() and origin.is_direct and not _is_project(origin.code)


def index_for_bare_cuda(*, is_literal: bool) -> int | None:
    """A test's `"cuda"` means the lifted GPU, also where the project is handed it."""
    frame = session.user_frame() if is_on() else None
    if frame is None:
        return None
    return GPU if _is_test(frame) or (is_literal and "cuda" not in frame.f_code.co_consts) else None


def _note_module(original: Callable[..., None], module: Any, *args: Any, **kwargs: Any) -> None:
    original(module, *args, **kwargs)
    frames = list(_up_to_the_test(origins.caller()))
    if not _is_test(frames[-1]) or threading.current_thread() is not threading.main_thread():
        return
    while _receiver(frames[-1]) is module and frames[-1].f_back:  # The class is the test's own.
        frames.append(frames[-1].f_back)
    # What another object builds for itself is that object's to place.
    if len(frames) > 1 and any(_receiver(frames[-2]) is each for each in (module, None)):
        _lift_on_return(module, frames[-2])


def _lift_on_return(module: torch.nn.Module, builder: FrameType) -> None:
    """Only a profiler hears of the end of a constructor. Coverage, which traces, is left alone."""
    if not _building:
        previous = sys.getprofile()

        def listen(frame: FrameType, event: str, _value: object) -> None:
            if event == "return" and frame in _building:
                for built in _building.pop(frame):
                    # One on the meta device, or whose constructor raised, stays where it is.
                    with contextlib.suppress(Exception):
                        built.to(torch.device("cuda", GPU))
                if not _building:
                    sys.setprofile(previous if callable(previous) else None)

        sys.setprofile(listen)
    _building.setdefault(builder, []).append(module)


def start(is_accepted: Callable[[errors.Record], bool]) -> None:
    global _is_accepted
    _is_accepted = is_accepted
    origins.observer = _note_circumstances
    driver.survives_fork = True
    wrap(torch.nn.Module, "__init__", _note_module)
