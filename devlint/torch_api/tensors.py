"""What torch's functions, methods and layers do with devices."""

from __future__ import annotations

from devlint.torch_api import names, word_set
from devlint.torch_api.cuda import LEGACY_TYPES
from devlint.torch_api.signatures import METHODS
from devlint.torch_api.signatures.layers import LAYERS
from devlint.torch_api.signatures.operators import ONLY_ON_TENSORS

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

# These name both `torch.f(x, ...)` and `x.f(...)`.
SAME_SHAPE = frozenset(
    name
    for name, (first, *others) in METHODS.items()
    if first.result == "same" and not first.gives_several
    if sum(each.is_operand for each in (others or [first])[-1].parameters) == 1
)
SPLITS = frozenset(name for name, (first, *_) in METHODS.items() if first.gives_several)
TENSOR_VIEWS = word_set("T mT H data grad real imag")
RESULT_FIELDS = word_set("values indices logits loss last_hidden_state pooler_output")
"""The tensors in what a sort or a pretrained network returns."""

TENSOR_ONLY = ONLY_ON_TENSORS | word_set(
    "dim numel type_as backward float expand mul pow unsqueeze_ masked_fill_ clamp_ scatter_"
)
"""Methods that a tensor has and a NumPy array does not."""
ALSO_ON_FRAMES = word_set("mul pow")
"""Those of them that a pandas frame has."""
TENSOR_PROPERTIES = word_set("is_cuda requires_grad")
TO_NUMPY = frozenset(
    {"numpy.array", "numpy.asarray", "numpy.asanyarray", "numpy.ascontiguousarray"}
)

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
LOSS_LAYERS = frozenset(name for name in LAYERS if name.endswith("Loss")) - {"torch.nn.CTCLoss"}
"""All their inputs must share a device."""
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
MODULE_CONTAINERS = names("torch.nn", "Sequential ModuleList ModuleDict")
RETURNS_THE_MODULE = word_set("eval train float double half bfloat16 requires_grad_ apply")
ADOPTS = word_set("add_module register_module")
GROWS = word_set("append insert add extend update")
"""Methods that add to a container."""
MOVES = word_set("to cuda cpu type_as type to_empty xpu npu")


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
LOADING_HOOKS = (
    r"def (load_state_dict|_load_from_state_dict|set_extra_state)\b|load_state_dict_pre_hook"
)
"""With one of these, a module may keep the very tensors that it is given."""
GIVE_SEVERAL = SPLITS | word_set("meshgrid unique var_mean std_mean")
GIVE_SEVERAL_ALONG_A_DIMENSION = word_set("max min median")
CAST_TO_NUMPY_DTYPES = word_set("float double half long int short bool byte argmax argmin argsort")
