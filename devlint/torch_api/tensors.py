"""What torch's functions, methods and layers do with devices."""

from __future__ import annotations

import re

from devlint.torch_api import names, word_set
from devlint.torch_api.cuda import LEGACY_TYPES

RANDOM_FACTORIES = names("torch", "rand randn randint randperm")
SHAPED_FACTORIES = names("torch", "zeros ones empty full rand randn")
DATA_FACTORIES = names("torch", "tensor as_tensor asarray")
FACTORIES = (
    RANDOM_FACTORIES
    | SHAPED_FACTORIES
    | DATA_FACTORIES
    | names(
        "torch",
        "arange linspace logspace eye scalar_tensor tril_indices triu_indices hann_window "
        "hamming_window blackman_window bartlett_window kaiser_window fft.fftfreq fft.rfftfreq",
    )
)
"""These take `device=`, and use the default device without it."""
HOST_FACTORIES = names("torch", " ".join(["Tensor from_numpy", *LEGACY_TYPES]))
"""These always make a CPU tensor."""
LIKE_FACTORIES = names(
    "torch", "zeros_like ones_like empty_like full_like rand_like randn_like randint_like"
)
NEW_METHODS = word_set("new new_zeros new_ones new_empty new_full new_tensor")
PARAMETERS = names("torch.nn", "Parameter parameter.Parameter")
WRAPPERS = frozenset({"torch.autograd.Variable", "copy.deepcopy", "copy.copy"})
TENSOR_TYPES = names("torch", " ".join(["Tensor", *LEGACY_TYPES])) | PARAMETERS
CLASSES_OF_EVERY_TENSOR = frozenset({"torch.Tensor", "torch.autograd.Variable"})

# The sets below name both `torch.f(x, ...)` and `x.f(...)`; in-place forms end in `_`.
SAME_SHAPE = word_set(
    "abs neg exp log log2 log10 log1p expm1 sqrt rsqrt square reciprocal sin cos tan tanh sigmoid "
    "relu erf sign floor ceil round clone detach contiguous float double half bfloat16 long int "
    "short bool byte clamp clip clamp_min clamp_max logical_not isnan isinf isfinite nan_to_num "
    "requires_grad_ zero_ fill_ normal_ uniform_ bernoulli bernoulli_ random_ exponential_ "
    "acos asin atan sinh cosh atanh lgamma digamma erfinv logit trunc frac sgn angle conj "
    "rot90 fliplr flipud swapaxes movedim "
    "softmax log_softmax cumsum cumprod flip roll tril triu t transpose permute"
)
ADDS_DIMENSIONS = word_set(
    "unsqueeze view reshape expand expand_as view_as reshape_as repeat tile repeat_interleave "
    "flatten unflatten diag diag_embed nonzero unfold narrow inverse unique argsort multinomial "
    "resize_ broadcast_to ravel atleast_1d atleast_2d bincount"
)
REDUCTIONS = word_set("sum mean prod std var norm amax amin argmax argmin all any logsumexp trace")
MAY_DROP_DIMENSIONS = word_set("squeeze select max min median diagonal")
SPLITS = word_set("split chunk unbind topk sort")
ELEMENTWISE = word_set(
    "add sub mul div true_divide floor_divide pow remainder fmod eq ne lt le gt ge maximum minimum "
    "atan2 logical_and logical_or logical_xor where isclose lerp addcmul addcdiv "
    "hypot logaddexp xlogy bitwise_and bitwise_or"
)
"""A CPU operand with no dimensions is allowed beside GPU operands, but see SCALAR_OPERANDS."""
STRICT = word_set(
    "matmul mm bmm mv dot outer ger addmm baddbmm einsum cross cdist gather index_select "
    "masked_select masked_fill masked_scatter scatter scatter_add index_add index_copy "
    "take_along_dim equal kron tensordot searchsorted bucketize"
)
"""Every tensor operand must be on one device, but see SCALAR_OPERANDS and AMONG_SCALARS."""
SCALAR_OPERANDS: dict[str, tuple[int | str, ...]] = {
    **dict.fromkeys(
        word_set(
            "logaddexp addcdiv meshgrid cosine_similarity mse_loss smooth_l1_loss huber_loss "
            "MSELoss SmoothL1Loss HuberLoss BCELoss CrossEntropyLoss NLLLoss"
        ),
        (),
    ),
    **dict.fromkeys(word_set("logical_and logical_or logical_xor"), (1, "other")),
    "lerp": (2, "weight"),
    "addcmul": (2, "tensor2"),
    "masked_fill": (2, "value"),
    "linear": (2, "bias"),
    "binary_cross_entropy_with_logits": (0, 2, "input", "weight", "pos_weight"),
    "BCEWithLogitsLoss": (0, "input"),
    "grad": (2, "grad_outputs"),
}
"""The positions and keywords of the only operands that may be CPU tensors with no dimensions."""
AMONG_SCALARS = word_set("einsum kron")
"""These take a CPU operand if no operand has dimensions."""
MAY_GIVE_A_SCALAR = word_set("dot einsum matmul searchsorted bucketize")
FILL_VALUES = {"masked_fill": 2, "scatter": 3, "searchsorted": 1, "bucketize": 0}
"""The position of an operand that may be a plain number."""
READ_AS_NUMBERS = {
    **dict.fromkeys(word_set("gather index_select scatter scatter_add index_add index_copy"), (1,)),
    **dict.fromkeys(
        word_set("cross cdist tensordot take_along_dim cosine_similarity embedding"), (2, 3, 4)
    ),
    **dict.fromkeys(
        word_set("conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d"),
        (3, 4, 5, 6, 7),
    ),
}
"""The positions of dimensions, strides and the like. A tensor there may be on any device."""
NUMBER_FIRST = word_set("pow remainder floor_divide true_divide div")
"""As functions, these take a plain number for their first operand."""
WINDOWED = names("torch", "stft istft")
"""Their `window` must be where the signal is."""
GIVE_NO_TENSOR = re.compile(
    r"torch\.(is_\w+|numel|equal|allclose|result_type|[fi]info|[gs]et_\w+|save|load|compile|vmap)"
)
JOINS = word_set("cat concat concatenate stack hstack vstack dstack column_stack")
FUNCTIONAL_STRICT = word_set(
    "linear bilinear conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d "
    "embedding grid_sample cross_entropy nll_loss binary_cross_entropy "
    "binary_cross_entropy_with_logits scaled_dot_product_attention"
)
FUNCTIONAL_ELEMENTWISE = word_set(
    "mse_loss l1_loss smooth_l1_loss huber_loss kl_div cosine_similarity"
)
FUNCTIONAL_SAME_DEVICE = word_set(
    "relu gelu silu elu leaky_relu softplus softmax log_softmax sigmoid logsigmoid tanh dropout "
    "normalize pad interpolate one_hot avg_pool1d avg_pool2d max_pool1d max_pool2d "
    "adaptive_avg_pool2d layer_norm unfold fold pixel_shuffle"
)
TENSOR_VIEWS = word_set("T mT H data grad real imag")
RESULT_FIELDS = word_set("values indices logits loss last_hidden_state pooler_output")
"""The tensors in what a sort or a pretrained network returns."""
OPERATORS = word_set("+ - * / // % ** & | ^ == != < <= > >= @ ~")

TENSOR_ONLY = word_set(
    "unsqueeze unsqueeze_ dim numel detach contiguous permute expand expand_as view_as type_as "
    "masked_fill masked_fill_ softmax log_softmax sigmoid clamp clamp_ unbind "
    "new_zeros new_ones new_full new_empty new_tensor long float mul pow topk chunk gather "
    "index_select scatter_ backward bmm"
)
"""Methods that a tensor has and a NumPy array does not."""
TENSOR_PROPERTIES = word_set("is_cuda requires_grad")
TO_NUMPY = frozenset(
    {"numpy.array", "numpy.asarray", "numpy.asanyarray", "numpy.ascontiguousarray"}
)
PACKS = "torch.nn.utils.rnn.pack_padded_sequence"
"""Its lengths must be on the CPU."""

MODULE = frozenset({"torch.nn.Module", "torch.nn.modules.Module", "torch.nn.modules.module.Module"})
MODULE_BASES = word_set("Module LightningModule PreTrainedModel ModelMixin ScriptModule")
WEIGHTED_LAYERS = names(
    "torch.nn",
    "Linear Bilinear LazyLinear Conv1d Conv2d Conv3d ConvTranspose1d ConvTranspose2d "
    "ConvTranspose3d Embedding EmbeddingBag LayerNorm GroupNorm RMSNorm BatchNorm1d BatchNorm2d "
    "BatchNorm3d PReLU RNN GRU LSTM RNNCell GRUCell LSTMCell MultiheadAttention Transformer "
    "TransformerEncoderLayer TransformerDecoderLayer",
)
ONE_WEIGHT_LAYERS = names("torch.nn", "Linear Conv1d Conv2d Conv3d Embedding")
"""These always have a `weight`, also in a `DataParallel` replica, which lists no parameters."""
RECURRENT_LAYERS = names("torch.nn", "RNN GRU LSTM LSTMCell MultiheadAttention")
"""These return a tuple."""
LOSS_LAYERS = names(
    "torch.nn",
    "MSELoss L1Loss SmoothL1Loss HuberLoss CrossEntropyLoss NLLLoss BCELoss BCEWithLogitsLoss "
    "KLDivLoss",
)
STATELESS_LAYERS = names(
    "torch.nn",
    "Identity Flatten ReLU ReLU6 LeakyReLU ELU GELU SiLU Sigmoid LogSigmoid Tanh Softplus Softmax "
    "Softmax2d LogSoftmax Dropout Dropout2d Upsample UpsamplingBilinear2d MaxPool1d MaxPool2d "
    "AvgPool1d AvgPool2d AdaptiveAvgPool1d AdaptiveAvgPool2d AdaptiveMaxPool2d CosineSimilarity "
    "PairwiseDistance CTCLoss MarginRankingLoss TripletMarginLoss CosineEmbeddingLoss "
    "SoftMarginLoss HingeEmbeddingLoss",
)
"""These hold no tensor, whatever they are built with."""
NETWORK_HALVES = word_set("encode decode encode_image encode_text forward forward_features")
"""A moved network's method of this name, given a moved tensor, answers on the same device."""
NETWORK_STEPS = word_set(
    "forward training_step validation_step test_step predict_step compute_loss"
)
"""The methods of a module whose inputs are wherever the module is."""
PLAIN_BASES = frozenset({"object", "abc.ABC", "typing.Generic"})
"""Bases that give a class no device, and call none of its methods."""
MODULE_CONTAINERS = names("torch.nn", "Sequential ModuleList ModuleDict")
RETURNS_THE_MODULE = word_set("eval train float double half bfloat16 requires_grad_ apply")
ADOPTS = word_set("add_module register_module")
GROWS = word_set("append insert add extend update")
"""Methods that add to a container."""
LEAVE_THE_DEVICE = word_set(
    "to cuda cpu type device numpy item tolist shape size len tensor as_tensor from_numpy Tensor"
)
"""What comes of these need not be where their input was."""
MOVES = word_set("to cuda cpu type_as type to_empty xpu npu")

_NESTED = r"(?:[^()]|\((?:[^()]|\([^()]*\))*\))*"
FACTORY_CALLS = (
    r"\.(?<!Parameter\(torch\.)(?:"
    + "|".join(sorted(name.rpartition(".")[2] for name in FACTORIES | HOST_FACTORIES))
    + rf")\((?!{_NESTED}?device\s*=)"
)
"""For triage: a factory call that is not seen to pass `device=` or to become a parameter."""
QUANTIZES_ON_HOST = frozenset(
    {"torch.quantization.quantize_dynamic", "torch.ao.quantization.quantize_dynamic"}
)
"""Dynamic quantization has no GPU kernels."""

KEEP_THE_DEVICE = LIKE_FACTORIES | PARAMETERS | {"torch.autograd.Variable", "torch.compile"}
"""Functions whose result is where their first argument is."""
KEEP_THEIR_DEVICE = NEW_METHODS | RETURNS_THE_MODULE | {"to", "type"}
"""Methods whose result is where their receiver is, unless they are given a device."""
DESCRIBE_A_TENSOR = word_set("shape ndim dtype size dim numel")
RANDOM_DRAWS = word_set(
    "normal_ uniform_ bernoulli_ random_ exponential_ rand_like randn_like randint_like bernoulli "
    "multinomial poisson dropout"
)
"""These use the generator of their tensor's device."""
TYPE_TESTS = word_set("isinstance type hasattr torch.is_tensor numpy.isscalar")
WITHOUT_GRAD = names("torch", "no_grad inference_mode")
GIVE_NO_GRAD = word_set("detach data grad argmax argmin argsort long int bool indices")
LOADING_HOOKS = re.compile(
    r"def (load_state_dict|_load_from_state_dict|set_extra_state)\b|load_state_dict_pre_hook"
)
"""With one of these, a module may keep the very tensors that it is given."""
GIVE_SEVERAL = SPLITS | word_set("meshgrid unique kthvalue mode var_mean std_mean tensor_split")
GIVE_SEVERAL_ALONG_A_DIMENSION = word_set("max min median")
CAST_TO_NUMPY_DTYPES = word_set("float double half long int short bool byte argmax argmin argsort")
