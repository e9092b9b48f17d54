"""CUDA's rules on which operands of one call may be on different devices."""

from __future__ import annotations

from functools import cache
from typing import Any, NoReturn

import torch
from torch import Tensor

from ..patching import names
from . import tags

_FOLLOW_FIRST = frozenset(
    names("""copy_ fill_ view_as expand_as reshape_as resize_as_ resize_as is_same_size
    is_set_to result_type _has_compatible_shallow_copy_type
    new sum_to_size __deepcopy__ module_load narrow pad_sequence""")
)
"""Calls that take their other operands from anywhere."""

_SCALARS_MUST_MATCH = frozenset(
    names("""cat concat concatenate stack hstack vstack dstack column_stack row_stack index_select
    gather embedding scatter scatter_ scatter_add scatter_add_ take masked_select
    repeat_interleave clamp clamp_ clip clip_ mse_loss equal kron take_along_dim""")
)
_ON_HOST: dict[str, tuple[int | str, ...]] = {
    "_pack_padded_sequence": (1, "lengths"),
    "_pad_packed_sequence": (1, "batch_sizes"),
    "ctc_loss": (1, 2, 3, "targets", "input_lengths", "target_lengths"),
    "tensor_split": (1, "tensor_indices_or_sections"),
    **dict.fromkeys(["lstm", "gru", "rnn_tanh", "rnn_relu"], (1,)),
}
"""Positions and keywords of arguments that may stay on the CPU."""
_IN_PLACE_OPERATORS = frozenset(
    f"__i{name}__"
    for name in names("add sub mul div truediv floordiv mod pow and or xor lshift rshift")
)
INDEXING = frozenset(["__getitem__", "__setitem__", "index_put", "index_put_"])


def overloads(name: str) -> list[Any]:
    """Those of the ATen operator with this name, if there is one."""
    packet = None if name.startswith("__") else getattr(torch.ops.aten, name, None)
    return [getattr(packet, each) for each in packet.overloads()] if callable(packet) else []


@cache
def _most_tensor_operands(name: str) -> int | None:
    counts = [
        sum(
            2 if "List[" in argument.type.annotation_str else 1
            for argument in overload._schema.arguments
            if "Tensor" in argument.type.annotation_str and not argument.is_out
        )
        for overload in overloads(name)
    ]
    return max(counts, default=None)


def is_factory(name: str) -> bool:
    """Whether any tensor among the arguments is read as a number, as in `zeros(lengths.max())`."""
    return name in ("linspace", "logspace") or _most_tensor_operands(name) == 0


def follows_first(name: str) -> bool:
    """Whether operands after the first may be anywhere, as sizes and dimensions may."""
    return name in _FOLLOW_FIRST or _most_tensor_operands(name) == 1


def refuse(one: int | None, other: int | None) -> NoReturn:
    raise RuntimeError(
        "Expected all tensors to be on the same device, but found at least two devices, "
        f"{tags.device_name(one)} and {tags.device_name(other)}!"
    )


def check(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any], gpu: int) -> None:
    """Raise what CUDA would for a call that has an operand on `gpu` and one elsewhere."""
    on_host = _ON_HOST.get(name, ())
    if on_host and name in ("lstm", "gru", "rnn_tanh", "rnn_relu"):
        # The second argument is a packed sequence's sizes, or else the hidden state.
        second = arguments[1]
        on_host = on_host if isinstance(second, Tensor) and second.dim() == 1 else ()
    written = tags.tensors_in([keywords.get("out")])
    if name in _IN_PLACE_OPERATORS or (name.endswith("_") and not name.endswith("__")):
        written += tags.tensors_in(arguments[:1])
    for key, value in (*enumerate(arguments), *keywords.items()):
        for tensor in tags.tensors_in([value]):
            place = tags.gpu_of(tensor)
            if place == gpu or (place is None and key in on_host):
                continue
            is_scalar = tensor.dim() == 0 and not any(tensor is target for target in written)
            if name in ("masked_fill", "masked_fill_") and key in (0, 1, "input", "mask"):
                is_scalar = False
            if place is not None or not is_scalar or name in _SCALARS_MUST_MATCH:
                refuse(gpu, place)


def check_indexing(name: str, arguments: tuple[Any, ...]) -> None:
    base = tags.gpu_of(arguments[0])
    index = arguments[1] if len(arguments) > 1 else ()
    value = arguments[2] if len(arguments) > 2 else None
    parts = index if isinstance(index, (tuple, list)) else (index,)
    # A 0-dim integer is read as a number, and a list of them as a list of numbers.
    selectors = [p for p in parts if isinstance(p, Tensor) and p.dim() > 0]
    for selector in selectors:
        if tags.gpu_of(selector) not in (None, base) and name != "__setitem__":
            raise RuntimeError(
                "indices should be either on cpu or on the same device as the indexed tensor "
                f"({tags.device_name(base)})"
            )
    advanced = bool(selectors) or isinstance(index, list) or any(type(p) is list for p in parts)
    if advanced and isinstance(value, Tensor) and value.numel() > 1 and tags.gpu_of(value) != base:
        refuse(base, tags.gpu_of(value))
