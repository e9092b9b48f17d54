"""CUDA's rules on which operands of one call may be on different devices."""

from __future__ import annotations

from functools import cache
from typing import Any

from torch import Tensor

from ..patching import names
from . import faults, tags
from .schemas import overloads

Slot = int | str
"""The position or keyword of an argument."""

FOLLOW_FIRST = frozenset(
    names("""copy_ fill_ bernoulli_ view_as expand_as reshape_as resize_as_ resize_as is_same_size
    is_set_to result_type _has_compatible_shallow_copy_type new sum_to_size module_load narrow
    pad_sequence ctc_loss slice_scatter select_scatter diagonal_scatter as_strided_scatter""")
)
"""Calls that take their other operands from anywhere."""
SCALAR_OPERANDS: dict[str, tuple[Slot, ...]] = {
    **dict.fromkeys(
        names("""cat concat concatenate stack hstack vstack dstack column_stack row_stack meshgrid
        block_diag index_select gather take take_along_dim masked_select repeat_interleave embedding
        scatter scatter_add scatter_reduce index_add index_copy index_reduce masked_scatter put
        searchsorted bucketize isin equal clamp clip clamp_min clamp_max addcdiv logaddexp
        logaddexp2 nextafter igamma igammac gcd lcm complex polar normal inner addmm addmv
        addr addbmm baddbmm prelu cosine_similarity mse_loss smooth_l1_loss huber_loss
        binary_cross_entropy cross_entropy nll_loss multi_margin_loss"""),
        (),
    ),
    **dict.fromkeys(names("logical_and logical_or logical_xor"), (1, "other")),
    "tensordot": ("dims",),
    "lerp": (2, "weight"),
    "addcmul": (2, "tensor2"),
    "masked_fill": (2, "value"),
    "index_fill": (3, "value"),
    "binary_cross_entropy_with_logits": (0, "weight", "pos_weight"),
}
"""The only operands that may be CPU tensors without dimensions, also in the in-place form.
In any other call, each may be."""
AMONG_SCALARS = frozenset(["einsum", "kron"])
"""These take a CPU operand only if no operand has dimensions."""
RECURRENT = frozenset(["lstm", "gru", "rnn_tanh", "rnn_relu"])
"""The sizes of a packed sequence, their second argument, stay on the CPU."""
FACTORIES = frozenset(["linspace", "logspace"])
"""Besides those whose schemas take no tensor."""
IN_PLACE_OPERATORS = frozenset(
    f"__i{name}__"
    for name in names("add sub mul div truediv floordiv mod pow and or xor lshift rshift")
)
INDEXING = frozenset(["__getitem__", "__setitem__", "index_put", "index_put_"])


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
    return name in FACTORIES or _most_tensor_operands(name) == 0


def follows_first(name: str) -> bool:
    """Whether operands after the first may be anywhere, as sizes and dimensions may."""
    return name in FOLLOW_FIRST or name.startswith("_nested_") or _most_tensor_operands(name) == 1


def check(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any], leader: Tensor) -> None:
    """Raise what CUDA would for a call that has `leader` on a GPU, and an operand elsewhere."""
    gpu = tags.gpu_of(leader)
    # Without a packed sequence, the second argument is the hidden state.
    is_packed = name in RECURRENT and isinstance(arguments[1], Tensor) and arguments[1].dim() == 1
    written = tags.tensors_in([keywords.get("out")])
    if name in IN_PLACE_OPERATORS or (name.endswith("_") and not name.endswith("__")):
        written += tags.tensors_in(arguments[:1])
    scalar_slots = SCALAR_OPERANDS.get(name.removesuffix("_"))
    if name in AMONG_SCALARS and any(tensor.dim() for tensor in tags.tensors_in(arguments)):
        scalar_slots = ()
    for slot, value in (*enumerate(arguments), *keywords.items()):
        for tensor in tags.tensors_in([value]):
            place = tags.gpu_of(tensor)
            if place == gpu or (place is None and is_packed and slot == 1):
                continue
            is_scalar = tensor.dim() == 0 and not any(tensor is target for target in written)
            may_be_scalar = scalar_slots is None or slot in scalar_slots
            if place is not None or not (is_scalar and may_be_scalar):
                faults.mixed(leader, tensor)


def check_indexing(name: str, arguments: tuple[Any, ...]) -> None:
    base = tags.gpu_of(arguments[0])
    index = arguments[1] if len(arguments) > 1 else ()
    value = arguments[2] if len(arguments) > 2 else None
    parts = index if isinstance(index, (tuple, list)) else (index,)
    # A 0-dim integer is read as a number, and a list of them as a list of numbers.
    selectors = [p for p in parts if isinstance(p, Tensor) and p.dim() > 0]
    for selector in selectors:
        if tags.gpu_of(selector) not in (None, base) and name == "__getitem__":
            message = (
                "indices should be either on cpu or on the same device as the indexed tensor "
                f"({tags.device_name(base)})"
            )
            faults.mixed(arguments[0], selector, message)
    advanced = bool(selectors) or isinstance(index, list) or any(type(p) is list for p in parts)
    if (
        advanced
        and isinstance(value, Tensor)
        and tags.element_count(value) > 1
        and tags.gpu_of(value) != base
    ):
        faults.mixed(arguments[0], value)
