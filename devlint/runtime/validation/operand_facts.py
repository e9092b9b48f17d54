"""Which operands of a call CUDA takes from the CPU.

The tables of the linter and of the virtual GPUs are held to these forms, and one GPU settles them.
In a form, `$` is the name of the probe, `-> cpu` says that the result is there, and an operand is:

    {vector}         refused on the CPU, with or without dimensions
    {vector:scalar}  taken from the CPU only if it has no dimensions
    {vector:shaped}  refused on the CPU; without dimensions it depends, and is not tried
    {vector:any}     taken from either
    {vector:cpu}     refused on the GPU
    {vector:gpu}     on the GPU, and not varied; `host` is the same for the CPU
"""

from __future__ import annotations

OPERANDS: dict[str, tuple[tuple[int, ...], complex]] = {
    "number": ((), 0.5),
    "single": ((1,), 0.5),
    "vector": ((2,), 0.5),
    "triple": ((3,), 0.5),
    "matrix": ((2, 2), 0.5),
    "spectrum": ((2, 2), 0.5j),
    "batch": ((2, 2, 2), 0.5),
    "images": ((2, 2, 2, 2), 0.5),
    "volumes": ((2, 2, 2, 2, 2), 0.5),
    "position": ((), 0),
    "size": ((), 2),
    "index": ((2,), 1),
    "one_index": ((1,), 1),
    "lengths": ((2,), 2),
    "labels": ((2, 1), 1),
    "flag": ((), True),
    "mask": ((2,), True),
}
"""The shape of each kind of operand, and the value that fills it."""


def _each(names: str, *forms: str) -> tuple[str, tuple[str, ...]]:
    return names, forms


_ELEMENTWISE = [
    _each(
        "add sub mul div true_divide floor_divide pow remainder fmod eq ne lt le gt ge atan2 hypot "
        "xlogy",
        "torch.$({vector:scalar}, {vector:scalar})",
        "{vector}.$_({vector:scalar})",
        "{number}.$_({number:gpu})",
    ),
    _each("maximum minimum max min isclose", "torch.$({vector:scalar}, {vector:scalar})"),
    _each("bitwise_and bitwise_or", "torch.$({index:scalar}, {index:scalar})"),
    _each(
        "logical_and logical_or logical_xor",
        "torch.$({mask}, {mask:scalar})",
        "{mask}.$_({mask:scalar})",
    ),
    _each("where", "torch.$({mask:scalar}, {vector:scalar}, {vector:scalar})"),
    _each(
        "lerp addcmul",
        "torch.$({vector}, {vector}, {vector:scalar})",
        "{vector}.$_({vector}, {vector:scalar})",
    ),
    _each(
        "addcdiv clamp clip",
        "torch.$({vector}, {vector}, {vector})",
        "{vector}.$_({vector}, {vector})",
    ),
    _each(
        "clamp_min clamp_max nextafter igamma igammac",
        "torch.$({vector}, {vector})",
        "{vector}.$_({vector})",
    ),
    _each("logaddexp logaddexp2 complex polar isin normal", "torch.$({vector}, {vector})"),
    _each("logaddexp", "torch.$({number}, {number})"),
    _each("logical_and logical_or logical_xor", "torch.$({flag}, {flag:scalar})"),
    _each("lerp addcmul", "torch.$({number}, {number}, {number:scalar})"),
    _each("addcdiv", "torch.$({number}, {number}, {number})"),
    _each("inner", "torch.$({number}, {number})"),
    _each("kron", "torch.$({number:scalar}, {number:scalar})"),
    _each("einsum", "torch.$(',->', {number:scalar}, {number:scalar})"),
    _each("tensordot", "torch.$({number}, {number}, dims=0)"),
    _each("meshgrid", "torch.$({number}, {number}, indexing='ij')"),
    _each("masked_fill", "torch.$({number}, {flag}, 1.0)", "torch.$({vector:gpu}, {flag}, 1.0)"),
    _each("masked_select", "torch.$({number}, {flag})"),
    _each("cosine_similarity", "F.$({number}, {number}, 0)"),
    _each("gcd lcm", "torch.$({index}, {index})", "{index}.$_({index})"),
]
_OPERATORS = [
    _each("+ - * / // % ** == != < <= > >=", "{vector:scalar} $ {vector:scalar}"),
    _each("& | ^ << >>", "{index:scalar} $ {index:scalar}"),
    _each("+= -= *= /= //= %= **=", "{vector} $ {vector:scalar}", "{number} $ {number:gpu}"),
    _each("&= |= ^= <<= >>=", "{index} $ {index:scalar}", "{position} $ {position:gpu}"),
    _each("@", "{matrix} @ {matrix}"),
]
_PRODUCTS = [
    _each("matmul mm cdist tensordot kron inner block_diag", "torch.$({matrix}, {matrix})"),
    _each("dot outer ger equal", "torch.$({vector}, {vector})"),
    _each("equal", "torch.$({number}, {number})"),
    _each("tensordot", "torch.$({vector}, {vector}, dims=0)"),
    _each("cross", "torch.$({triple}, {triple}, dim=0)"),
    _each("mv", "torch.$({matrix}, {vector})"),
    _each("bmm", "torch.$({batch}, {batch})"),
    _each("addmm", "torch.$({matrix}, {matrix}, {matrix})"),
    _each("addmv", "torch.$({vector}, {matrix}, {vector})"),
    _each("addr", "torch.$({matrix}, {vector}, {vector})"),
    _each("addbmm", "torch.$({matrix}, {batch}, {batch})"),
    _each("baddbmm", "torch.$({batch}, {batch}, {batch})"),
    _each(
        "einsum", "torch.$('i,i', {vector}, {vector})", "torch.$('i,->i', {vector:gpu}, {number})"
    ),
]
_JOINS = [
    _each(
        "cat concat concatenate stack hstack vstack dstack column_stack row_stack",
        "torch.$([{single}, {single}])",
    ),
    _each("stack", "torch.$([{number}, {number}])"),
    _each("meshgrid", "torch.$({vector}, {vector}, indexing='ij')"),
]
_SELECTIONS = [
    _each("gather index_select", "torch.$({vector}, 0, {index})"),
    _each("take take_along_dim", "torch.$({vector}, {index})"),
    _each("repeat_interleave", "torch.$({vector}, {index})"),
    _each("masked_select", "torch.$({vector}, {mask})"),
    _each(
        "masked_fill",
        "torch.$({vector}, {mask}, {number:scalar})",
        "{vector}.$_({mask}, {number:scalar})",
    ),
    _each(
        "index_fill",
        "torch.$({vector}, 0, {index}, {number:scalar})",
        "{vector}.$_(0, {index}, {number:scalar})",
    ),
    _each("masked_scatter", "torch.$({vector}, {mask}, {vector})", "{vector}.$_({mask}, {vector})"),
    _each(
        "scatter scatter_add index_add index_copy",
        "torch.$({vector}, 0, {one_index}, {single})",
        "{number}.$_(0, {position}, {number})",
    ),
    _each(
        "scatter_reduce index_reduce",
        "torch.$({vector}, 0, {one_index}, {single}, 'amax')",
        "{number}.$_(0, {position}, {number}, 'amax')",
    ),
    _each("put", "torch.$({vector}, {one_index}, {single})", "{vector}.$_({position}, {number})"),
    _each("searchsorted", "torch.$({vector}, {vector})"),
    _each("bucketize", "torch.$({vector}, {vector})"),
]
_INDEXING = [
    _each(
        "__getitem__",
        "{vector:gpu}[{index:any}]",
        "{vector:gpu}[{mask:any}]",
        "{vector:host}[{index:cpu}] -> cpu",
        "{vector:host}[{mask:cpu}] -> cpu",
        "{vector:host}[{position:any}] -> cpu",
    ),
    _each(
        "__setitem__",
        "{vector:gpu}[:] = {vector:any}",
        "{vector:host}[:] = {vector:any}",
        "{vector:gpu}[{index:any}] = {vector:scalar}",
        "{vector:gpu}[{mask:any}] = {vector:scalar}",
        "{vector:gpu}[{index:gpu}] = {single:any}",
        "{vector:host}[{index:any}] = {vector:cpu}",
        "{vector:host}[{index:any}] = 1.0",
    ),
    _each(
        "index_put index_put_",
        "{vector:gpu}.$(({index:any},), {vector:scalar})",
        "{vector:host}.$(({index:any},), {vector:cpu}) -> cpu",
    ),
]
_LAYERS = [
    _each(
        "linear",
        "F.$({matrix}, {matrix}, {vector:shaped})",
        "F.$({batch}, {matrix}, {number:scalar})",
    ),
    _each("bilinear", "F.$({matrix}, {matrix}, {batch})"),
    _each("conv1d conv_transpose1d", "F.$({batch}, {batch})"),
    _each("conv2d conv_transpose2d", "F.$({images}, {images})"),
    _each("conv3d conv_transpose3d", "F.$({volumes}, {volumes})"),
    _each("grid_sample", "F.$({images}, {images}, align_corners=False)"),
    _each("embedding", "F.$({index}, {matrix})"),
    _each("prelu", "F.$({vector}, {single})"),
    _each("scaled_dot_product_attention", "F.$({batch}, {batch}, {batch})"),
    _each("cosine_similarity", "F.$({vector}, {vector}, 0)"),
    _each("stft", "torch.$({triple}, 2, 1, window={vector}, return_complex=True)"),
    _each("istft", "torch.$({spectrum}, 2, 1, window={vector})"),
]
_LOSSES = [
    _each(
        "mse_loss smooth_l1_loss huber_loss binary_cross_entropy",
        "F.$({vector}, {vector})",
        "F.$({number}, {number})",
    ),
    _each(
        "l1_loss", "F.$({vector:shaped}, {vector:shaped})", "F.$({number:scalar}, {number:scalar})"
    ),
    _each("kl_div", "F.$({vector:scalar}, {vector:scalar}, reduction='sum')"),
    _each(
        "binary_cross_entropy_with_logits",
        "F.$({vector:shaped}, {vector}, weight={vector:scalar}, pos_weight={vector:scalar})",
        "F.$({number:scalar}, {number})",
    ),
    _each(
        "cross_entropy nll_loss multi_margin_loss",
        "F.$({matrix}, {index}, weight={vector})",
        "F.$({vector}, {position})",
    ),
    _each(
        "MSELoss SmoothL1Loss HuberLoss BCELoss",
        "nn.$()({vector}, {vector})",
        "nn.$()({number}, {number})",
    ),
    _each(
        "L1Loss",
        "nn.$()({vector:shaped}, {vector:shaped})",
        "nn.$()({number:scalar}, {number:scalar})",
    ),
    _each("KLDivLoss", "nn.$(reduction='sum')({vector:scalar}, {vector:scalar})"),
    _each(
        "BCEWithLogitsLoss",
        "nn.$(pos_weight={vector:scalar})({vector:shaped}, {vector})",
        "nn.$()({number:scalar}, {number})",
    ),
    _each(
        "CrossEntropyLoss NLLLoss",
        "nn.$({vector:shaped})({matrix}, {index})",
        "nn.$()({vector}, {position})",
    ),
    _each(
        "grad",
        "torch.autograd.$(x := {vector:gpu}.requires_grad_(), x, {vector:shaped})",
        "torch.autograd.$(x := {number:gpu}.requires_grad_(), x, {number:scalar})",
    ),
]
_KEPT_ON_HOST = [
    _each("pack_padded_sequence", "nn.utils.rnn.$({batch:gpu}, {lengths:cpu})"),
    _each("_pack_padded_sequence", "torch.$({batch:gpu}, {lengths:cpu}, False)"),
    _each("_pad_packed_sequence", "torch.$({matrix:gpu}, {index:cpu}, False, 0.0, 2)"),
    _each(
        "ctc_loss",
        "F.$({batch:gpu}, {labels:any}, {lengths:any}, {index:any})",
        "F.$({batch:host}, {labels:any}, {lengths:any}, {index:any}) -> cpu",
    ),
    _each(
        "tensor_split",
        "torch.$({vector:gpu}, {one_index:cpu})",
        "torch.$({vector:gpu}, {size:cpu})",
    ),
    *(
        _each(
            name,
            f"nn.{layer}.cuda()(nn.utils.rnn.PackedSequence({{matrix:gpu}}, {{index:host}}))[0]",
            f"nn.{layer}.cuda()({{matrix:gpu}}, {state})",
        )
        for name, layer, state in [
            ("lstm", "LSTM(2, 2, 2)", "({matrix}, {matrix})"),
            ("gru", "GRU(2, 2, 2)", "{matrix}"),
            ("rnn_tanh", "RNN(2, 2, 2)", "{matrix}"),
            ("rnn_relu", "RNN(2, 2, 2, 'relu')", "{matrix}"),
        ]
    ),
]
_FOLLOWING_THE_FIRST = [
    _each(
        "copy_ view_as expand_as reshape_as resize_as_ resize_as is_same_size is_set_to "
        "module_load bernoulli_",
        "{vector:gpu}.$({vector:any})",
        "{vector:host}.$({vector:any}) -> cpu",
    ),
    _each(
        "result_type _has_compatible_shallow_copy_type",
        "torch.$({vector:gpu}, {vector:any})",
        "torch.$({vector:host}, {vector:any})",
    ),
    _each("fill_", "{vector:gpu}.$({number:any})", "{vector:host}.$({number:any}) -> cpu"),
    _each("new", "{vector:gpu}.$({size:any}, 2)", "{vector:host}.$(2, {size:any}) -> cpu"),
    _each("sum_to_size", "{vector:gpu}.$({size:any})", "{vector:host}.$({size:any}) -> cpu"),
    _each(
        "narrow",
        "{vector:gpu}.$(0, {position:any}, 1)",
        "{vector:host}.$(0, {position:any}, 1) -> cpu",
    ),
    _each(
        "pad_sequence",
        "nn.utils.rnn.$([{vector:gpu}, {vector:any}])",
        "nn.utils.rnn.$([{vector:host}, {vector:any}]) -> cpu",
    ),
    _each(
        "slice_scatter",
        "torch.$({vector:gpu}, {vector:any})",
        "torch.$({vector:host}, {vector:any}) -> cpu",
    ),
    _each(
        "diagonal_scatter",
        "torch.$({matrix:gpu}, {vector:any})",
        "torch.$({matrix:host}, {vector:any}) -> cpu",
    ),
    _each(
        "select_scatter",
        "torch.$({matrix:gpu}, {vector:any}, 0, 0)",
        "torch.$({matrix:host}, {vector:any}, 0, 0) -> cpu",
    ),
    _each(
        "as_strided_scatter",
        "torch.$({vector:gpu}, {vector:any}, (2,), (1,))",
        "torch.$({vector:host}, {vector:any}, (2,), (1,)) -> cpu",
    ),
]
_READ_AS_NUMBERS = [
    _each("zeros", "torch.$({size:any}) -> cpu"),
    _each("linspace logspace", "torch.$(0, {number:any}, {size:any}) -> cpu"),
    _each("view", "{vector:host}.$({size:any}) -> cpu"),
    _each(
        "clamp clip",
        "{vector:gpu}.$(0, {number:any})",
        "{vector:gpu}.$_(min=0, max={number:any})",
        "{vector:host}.$(0, {number:any}) -> cpu",
    ),
    _each("add", "{vector:host}.$({vector:host}, alpha={number:any}) -> cpu"),
    _each("addmm", "torch.$({matrix:gpu}, {matrix:gpu}, {matrix:gpu}, beta={number:any})"),
    _each("gather index_select", "torch.$({vector:gpu}, {position:any}, {index:gpu})"),
    _each(
        "scatter scatter_add index_add index_copy",
        "{vector:gpu}.$({position:any}, {one_index:gpu}, {single:gpu})",
    ),
    _each("cross", "torch.$({triple:gpu}, {triple:gpu}, {position:any})"),
    _each("take_along_dim", "torch.$({vector:gpu}, {index:gpu}, {position:any})"),
    _each("cdist", "torch.$({matrix:gpu}, {matrix:gpu}, {size:any})"),
    _each("tensordot", "torch.$({matrix:gpu}, {matrix:gpu}, {size:any})"),
    _each("cosine_similarity", "F.$({vector:gpu}, {vector:gpu}, {position:any})"),
    _each("embedding", "F.$({index:gpu}, {matrix:gpu}, {position:any})"),
    _each("conv1d conv_transpose1d", "F.$({batch:gpu}, {batch:gpu}, None, {size:any})"),
    _each("conv2d conv_transpose2d", "F.$({images:gpu}, {images:gpu}, None, {size:any})"),
    _each("conv3d conv_transpose3d", "F.$({volumes:gpu}, {volumes:gpu}, None, {size:any})"),
    _each("cat", "torch.$([{matrix:gpu}, {matrix:gpu}], {position:any})"),
    _each("interpolate", "F.$({batch:host}, size={size:any}) -> cpu"),
    _each("smooth_l1_loss", "F.$({vector:gpu}, {vector:gpu}, beta={number:any})"),
]
FORMS = [
    *_ELEMENTWISE,
    *_OPERATORS,
    *_PRODUCTS,
    *_JOINS,
    *_SELECTIONS,
    *_INDEXING,
    *_LAYERS,
    *_LOSSES,
    *_KEPT_ON_HOST,
    *_FOLLOWING_THE_FIRST,
    *_READ_AS_NUMBERS,
]
"""The names of some probes, and forms for each of them."""
