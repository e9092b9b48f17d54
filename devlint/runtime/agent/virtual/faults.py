"""Raises CUDA's errors about where a tensor is, with a record of where each operand came from."""

from __future__ import annotations

import contextlib
import traceback
from types import FrameType

import torch
from torch import Tensor

from .. import errors, layout, session
from . import lifting, origins, randomness, sight, tags
from .state import state


def mixed(one: Tensor, other: Tensor, message: str | None = None) -> None:
    """Refuse two operands. This returns only where the fault may be none of the program's."""
    if state.in_backward:  # C++ makes some gradients out of no tagged operand.
        return
    if message is None:
        message = (
            "Expected all tensors to be on the same device, but found at least two devices, "
            f"{tags.device_name(tags.gpu_of(one))} and {tags.device_name(tags.gpu_of(other))}!"
        )
    with tags.unwatched():
        stray, partner = (one, other) if _is_stray(one, other) else (other, one)
        origin = tags.origin_of(stray)
        if stray.is_meta:  # It is not on the CPU, and torch has its own rules for it.
            return
        # The call was checked as a whole, before C++ broke it up and added operands of its own.
        if not state.in_subclass or (origin is not None and origin.in_subclass):
            _refuse(RuntimeError(message), stray, partner)


def differ(one: Tensor, other: Tensor, message: str) -> None:
    """Log the fault behind an assertion that torch is about to fail."""
    with contextlib.suppress(RuntimeError):
        mixed(one, other, message)


def on_gpu(error: Exception, tensor: Tensor) -> None:
    """Refuse a GPU tensor where only one on the CPU will do. This returns as `mixed` does."""
    with tags.unwatched():
        _refuse(error, tensor)


def _is_stray(one: Tensor, other: Tensor) -> bool:
    """Which of the two a person would move."""
    frame = session.user_frame()

    def strayness(tensor: Tensor, partner: Tensor) -> tuple[bool, ...]:
        gpu, origin, partners = tags.gpu_of(tensor), tags.origin_of(tensor), tags.origin_of(partner)
        is_bare = origin is not None and origin.how == "current"
        # A function that is handed a tensor, and sends its own to the current GPU.
        ignores_input = (
            is_bare
            and frame is not None
            and origin.code is frame.f_code
            and _is_handed(partners, frame)
        )
        is_weight = isinstance(tensor, torch.nn.Parameter)
        is_unlifted = lifting.is_on() and gpu != lifting.GPU
        return is_unlifted, ignores_input and not is_weight, gpu is None, is_bare, not is_weight

    return strayness(one, other) > strayness(other, one)


def _is_handed(origin: object, frame: FrameType) -> bool:
    code = frame.f_code
    given = tags.tensors_in(map(frame.f_locals.get, code.co_varnames[: code.co_argcount]))
    is_test = layout.is_test_code(code.co_filename)
    return not is_test and any(tags.origin_of(each) is origin for each in given)


def _refuse(error: Exception, *operands: Tensor) -> None:
    frame = session.user_frame()
    if lifting.is_on() and not lifting.is_projects_own(operands, frame, error):
        return
    for tensor in operands:
        origin = tags.origin_of(tensor)
        if origin is None and tags.gpu_of(tensor) is None and len(operands) > 1:
            session.not_supported("a tensor that native code made, whose device cannot be known")
        if origin is not None and origin.how == "opaque":
            session.not_supported("a result of TorchScript code that may move it to the CPU")
    described = [_operand(tensor) for tensor in operands]
    record = errors.record_here(error, operands=described, is_projects_own=lifting.is_on())
    if frame is not None:
        described[0]["is_attribute"] = _is_plain_attribute(operands[0], frame)
        record["in_test_code"] = layout.is_test_code(frame.f_code.co_filename)
        if session.current.proposes_fixes:
            record["sight"] = _sight(operands[0], operands[-1], frame)
    if not (lifting.is_on() and lifting.is_accepted(record)):
        raise errors.raised(error, record)


def _operand(tensor: Tensor) -> errors.Record:
    origin: origins.Origin | None = tags.origin_of(tensor)
    described: errors.Record = {
        "device": tags.device_name(tags.gpu_of(tensor)),
        "is_weight": isinstance(tensor, torch.nn.Parameter),
        "at": None,
    }
    if origin is not None and origin.code is not None:
        described.update(
            errors.place(origin.code, origin.instruction, origin.line),
            how=origin.how,
            operation=origin.operation,
            is_direct=origin.is_direct,
            in_constructor=origin.code.co_name == "__init__",
            is_random=randomness.draws(origin.operation),
            in_test_code=layout.is_test_code(origin.code.co_filename),
        )
    return described


def _is_plain_attribute(stray: Tensor, frame: FrameType) -> bool:
    """Whether it comes from a tensor that a module made for itself, and `Module.to` passed by."""
    origin, module = tags.origin_of(stray), frame.f_locals.get("self")
    return (
        isinstance(module, torch.nn.Module)
        and origin is not None
        and origin.code is not None
        and origin.code.co_name == "__init__"
        and any(tags.origin_of(each) is origin for each in tags.tensors_in(vars(module).values()))
    )


def _sight(stray: Tensor, partner: Tensor, frame: FrameType) -> errors.Record:
    gpu, partners = tags.gpu_of(partner), tags.origin_of(partner)
    origin = tags.origin_of(stray)
    is_batch = origin is not None and origin.how == "batch" and stray is not partner
    if is_batch:  # It is for the loop to move, and not for the model.
        callers = (each for each, _line in traceback.walk_stack(frame))
        frame = next((each for each in callers if each.f_code is origin.code), frame)

    def is_stray(tensor: Tensor) -> bool:
        return tags.origin_of(tensor) is origin if is_batch else tensor is stray

    def usable(anchors: list[sight.Anchor]) -> list[tuple[str, str, bool]]:
        return [(a.name, a.kind, a.origin is partners) for a in anchors if a.gpu == gpu]

    return {
        **errors.place(frame.f_code, frame.f_lasti, frame.f_lineno),
        "operation": sight.operation(),
        "callee": sight.callee_name(frame),
        "arguments": sight.arguments(frame, is_stray),
        "names": sight.names_of(stray, frame),
        "at_use": usable(sight.anchors(frame)),
        "at_origin": usable(getattr(origin, "anchors", [])),
    }
