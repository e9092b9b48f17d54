"""Mixed precision, and the calls of torch and NumPy that give float64 or keep it."""

from __future__ import annotations

import re

from devlint.torch_api import names, word_set

CUDA_AUTOCASTS = names("torch.cuda.amp", "autocast autocast_mode.autocast")
CUDA_AUTOCAST_PARAMETERS = ("enabled", "dtype", "cache_enabled")
AUTOCASTS = names("torch", "autocast amp.autocast amp.autocast_mode.autocast")
CUDA_SCALERS = names("torch.cuda.amp", "GradScaler grad_scaler.GradScaler")
SCALERS = names("torch", "GradScaler amp.GradScaler amp.grad_scaler.GradScaler")
"""Without a device, these are for CUDA too."""
OF_OTHER_KINDS = re.compile(r"torch\.(?!cuda)\w+\.amp\.(autocast|GradScaler)")
NARROWED = re.compile(
    r"conv\w+|linear|prelu|matmul|b?mm|mv|add[bm]+[mv]|addr|baddbmm|einsum|multi_dot|chain_matmul"
    r"|scaled_dot_product_attention"
)
"""The operations that autocast runs in lower precision."""
OTHER_ACCELERATORS = word_set("mps xpu npu hpu mlu musa xla mtia")
ANY_ACCELERATOR = "torch.accelerator.current_accelerator"

FLOAT64 = names("torch", "float64 double DoubleTensor") | {"float"}
NUMPY_FLOAT64 = names("numpy", "float64 double float_") | word_set("float float64 double f8")
FLOAT_CASTS = word_set("float half bfloat16")
NARROW_FLOATS = names("torch", "float32 float float16 half bfloat16 FloatTensor HalfTensor")
TAKE_AN_ARRAY = names("torch", "from_numpy tensor as_tensor asarray")
"""Their result has the array's dtype. Python's own floats become float32."""
SAME_DTYPE = word_set(
    "clone detach contiguous view reshape flatten squeeze unsqueeze permute transpose t expand "
    "repeat pin_memory requires_grad_ cpu copy ravel mean std sum cumsum cumprod sqrt exp log abs "
    "sin cos clip clamp pow flip eval train"
)
"""Methods of tensors, arrays or modules whose result is float64 if their receiver is."""
REDUCTIONS = word_set("mean std sum")
PASS_FLOAT64_ON = names(
    "torch", "nn.Parameter cat stack cumprod cumsum sqrt exp log sin cos clamp clip outer"
) | names(
    "numpy",
    "array asarray ascontiguousarray stack vstack hstack concatenate append cumprod cumsum sqrt "
    "exp log sin cos clip abs mean std sum outer reshape transpose expand_dims "
    "zeros_like ones_like",
)
"""Functions whose result is float64 if their first argument is, or holds something that is."""
FLOAT64_ARRAYS = {
    **dict.fromkeys(names("numpy", "zeros ones empty identity loadtxt genfromtxt"), 1),
    **dict.fromkeys(names("numpy", "eye linspace logspace hanning hamming interp"), None),
    **dict.fromkeys(
        names("numpy.random", "rand randn random random_sample normal uniform standard_normal"),
        None,
    ),
}
"""These give float64 unless they get a dtype, which may be at that position."""
ARRAYS_OF_NUMBERS = {"numpy.array": 1, "numpy.asarray": 1, "numpy.full": 2, "numpy.arange": 3}
"""These give float64 for Python's floats."""
