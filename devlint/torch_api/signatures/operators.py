"""The functions of `torch` and the methods of a tensor."""

from __future__ import annotations

from devlint.torch_api import word_set
from devlint.torch_api.cuda import LEGACY_TYPES
from devlint.torch_api.signatures.notation import table

_POINTWISE = {
    "abs absolute neg negative positive exp exp2 expm1 log log2 log10 log1p sqrt rsqrt square "
    "reciprocal sin cos tan asin acos atan arcsin arccos arctan sinh cosh tanh asinh acosh atanh "
    "arcsinh arccosh arctanh sinc sigmoid relu erf erfc erfinv lgamma digamma i0 sign sgn signbit "
    "floor ceil trunc fix frac round angle conj conj_physical resolve_conj deg2rad rad2deg isnan "
    "isinf isfinite isposinf isneginf isreal logical_not bitwise_not clone "
    "detach": "INPUT -> same",
    "nan_to_num logit bernoulli mvlgamma hardshrink": "INPUT ... -> same",
    "add sub subtract mul multiply div divide true_divide floor_divide": (
        "INPUT?# OTHER?# -> same"
    ),
    "remainder xlogy bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift": (
        "INPUT?# OTHER?# -> same"
    ),
    "fmod copysign eq ne lt le gt ge not_equal less less_equal greater greater_equal": (
        "INPUT? OTHER?# -> same"
    ),
    "pow float_power": "INPUT?# EXPONENT?# -> same",
    "maximum minimum fmax fmin atan2 arctan2 hypot ldexp": "INPUT? OTHER? -> same",
    "heaviside": "INPUT? VALUES? -> same",
    "isclose": "INPUT? OTHER? ... -> same",
    "logical_and logical_or logical_xor": "INPUT OTHER? -> same",
    "logaddexp logaddexp2 nextafter igamma igammac gcd lcm": "INPUT OTHER -> same",
    "lerp": "INPUT END WEIGHT?# -> same",
    "addcmul": "INPUT TENSOR1 TENSOR2? -> same",
    "addcdiv": "INPUT TENSOR1 TENSOR2 -> same",
    "clamp clip": "INPUT MIN= MAX= -> same | INPUT min max -> same",
    "clamp_min": "INPUT MIN -> same | INPUT min -> same",
    "clamp_max": "INPUT MAX -> same | INPUT max -> same",
    "frexp": "INPUT -> several same",
    "equal": "INPUT OTHER -> none",
    "allclose": "INPUT? OTHER? ... -> none",
}
_REDUCTIONS = {
    "sum nansum mean nanmean prod amax amin argmax argmin all any logsumexp": (
        "INPUT dim keepdim -> reduced"
    ),
    "count_nonzero": "INPUT dim -> reduced",
    "std var": "INPUT dim unbiased keepdim -> reduced",
    "norm": "INPUT p dim keepdim ... -> reduced",
    "max min": "INPUT -> scalar | INPUT? OTHER? -> same | INPUT dim keepdim -> several dropped",
    "median nanmedian": "INPUT -> scalar | INPUT dim keepdim -> several dropped",
    "aminmax": "INPUT * dim keepdim -> several reduced",
    "mode": "INPUT dim keepdim -> several dropped",
    "kthvalue": "INPUT k dim keepdim -> several dropped",
    "quantile nanquantile": "INPUT? Q?# ... -> unknown",
    "trace": "INPUT -> scalar",
    "dist": "INPUT? OTHER? p -> scalar",
    "softmax log_softmax cumsum cumprod logcumsumexp": "INPUT dim ... -> along",
    "cummax cummin sort topk": "INPUT ... -> several along",
    "argsort msort renorm": "INPUT ... -> along",
    "diff": "INPUT n dim PREPEND= APPEND= -> dimensions",
    "bincount": "INPUT WEIGHTS= minlength -> dimensions",
    "histc multinomial nonzero argwhere": "INPUT ... -> dimensions",
    "unique": "INPUT sorted return_inverse return_counts dim -> dimensions",
    "unique_consecutive": "INPUT return_inverse return_counts dim -> dimensions",
    "cov": "INPUT * FWEIGHTS? AWEIGHTS? -> unknown",
    "corrcoef": "INPUT -> unknown",
}
_SHAPES = {
    "t adjoint": "INPUT -> same",
    "transpose swapaxes swapdims permute movedim moveaxis flip roll": "INPUT ... -> same",
    "fliplr flipud ravel": "INPUT -> dimensions",
    "unsqueeze flatten unflatten narrow rot90 tril triu diag diag_embed diagflat diagonal": (
        "INPUT ... -> dimensions"
    ),
    "tile": "INPUT *dims -> tiled",
    "squeeze": "INPUT dim ... -> dropped",
    "select": "INPUT dim index -> dropped",
    "unbind": "INPUT dim -> several dropped",
    "split split_with_sizes chunk hsplit vsplit dsplit": "INPUT ... -> several dimensions",
    "tensor_split": "INPUT tensor_indices_or_sections@cpu dim -> several dimensions",
    "broadcast_to": "INPUT size -> sized",
    "as_strided": "INPUT size ... -> sized",
    "repeat_interleave": "INPUT REPEATS#= dim -> dimensions",
}
_SELECTIONS = {
    "gather index_select": "INPUT dim INDEX -> along",
    "take": "INPUT INDEX -> unknown",
    "take_along_dim": "INPUT INDICES dim -> dimensions",
    "masked_select": "INPUT MASK -> dimensions",
    "masked_fill": "INPUT MASK VALUE?# -> same",
    "masked_scatter": "INPUT MASK SOURCE -> same",
    "index_fill": "INPUT dim INDEX VALUE?# -> along",
    "scatter": "INPUT dim INDEX SRC# -> along | INPUT dim INDEX value -> along",
    "scatter_add": "INPUT dim INDEX SRC -> along",
    "scatter_reduce": "INPUT dim INDEX SRC reduce -> along",
    "index_add index_copy": "INPUT dim INDEX SOURCE -> along",
    "index_reduce": "INPUT dim INDEX SOURCE reduce -> along",
    "index_put": "INPUT indices VALUES? accumulate -> same",
    "put": "INPUT INDEX SOURCE accumulate -> unknown",
    "slice_scatter select_scatter diagonal_scatter as_strided_scatter": "INPUT src ... -> same",
}
_PRODUCTS = {
    "matmul inner": "INPUT OTHER -> unknown",
    "mm bmm": "INPUT MAT2 -> dimensions",
    "mv": "INPUT VEC -> dimensions",
    "dot": "INPUT TENSOR -> scalar",
    "vdot": "INPUT OTHER -> scalar",
    "outer ger": "INPUT VEC2 -> dimensions",
    "kron": "INPUT? OTHER? -> same",
    "cross": "INPUT OTHER dim -> dimensions",
    "addmm": "INPUT MAT1 MAT2 -> dimensions",
    "addmv": "INPUT MAT VEC -> dimensions",
    "addr": "INPUT VEC1 VEC2 -> dimensions",
    "addbmm baddbmm": "INPUT BATCH1 BATCH2 -> dimensions",
    "inverse pinverse matrix_exp matrix_power cholesky_inverse": "INPUT ... -> dimensions",
    "cholesky_solve": "INPUT INPUT2 upper -> dimensions",
    "det logdet": "INPUT -> unknown",
    "slogdet": "INPUT -> several unknown",
    "svd": "INPUT ... -> several dimensions",
    "stft istft": "INPUT n_fft hop_length win_length WINDOW= ... -> dimensions",
}
SHARED = table({**_POINTWISE, **_REDUCTIONS, **_SHAPES, **_SELECTIONS, **_PRODUCTS})
"""Both `torch.f(x, ...)` and `x.f(...)`. An in-place form has the same parameters."""

_FUNCTIONS = {
    "where": "CONDITION -> several dimensions | CONDITION? INPUT?# OTHER?# -> same",
    "reshape": "INPUT shape -> sized",
    "real imag poisson": "INPUT ... -> same",
    "view_as_real": "INPUT -> dimensions",
    "view_as_complex": "INPUT -> unknown",
    "zeros_like ones_like empty_like full_like rand_like randn_like randint_like": (
        "INPUT ... -> same"
    ),
    "std_mean var_mean": "INPUT dim unbiased keepdim -> several reduced",
    "complex": "REAL IMAG -> same",
    "polar": "ABS ANGLE -> same",
    "normal": "MEAN# STD#= -> same | mean std size -> sized",
    "rsub": "INPUT? OTHER?# -> same",
    "isin": "ELEMENTS# TEST_ELEMENTS# -> unknown",
    "searchsorted": "SORTED_SEQUENCE INPUT# * SORTER -> unknown",
    "bucketize": "INPUT# BOUNDARIES -> unknown",
    "cat concat concatenate stack": "[TENSORS] dim -> dimensions",
    "hstack vstack dstack column_stack row_stack": "[TENSORS] -> dimensions",
    "block_diag cartesian_prod": "*TENSORS -> dimensions",
    "meshgrid": "*TENSORS -> several dimensions",
    "einsum": "equation *TENSORS -> pattern",
    "tensordot": "A B dims ... -> unknown",
    "cosine_similarity": "X1 X2 dim=1 eps -> dropped",
    "cdist": "X1 X2 ... -> dimensions",
    "pdist combinations": "INPUT ... -> dimensions",
    "vander": "X ... -> dimensions",
    "trapezoid trapz": "Y? X?= -> unknown",
    "cumulative_trapezoid": "Y? X?= -> dimensions",
    "svd_lowrank pca_lowrank": "A ... -> several dimensions",
    "autograd.grad": "[OUTPUTS] inputs [GRAD_OUTPUTS]?= ... -> several unknown",
    "set_rng_state random.set_rng_state cuda.set_rng_state": "new_state@cpu ... -> none",
    "cuda.set_rng_state_all": "new_states@cpu -> none",
    "numel is_floating_point is_complex is_nonzero is_tensor is_same_size result_type finfo iinfo "
    "Size broadcast_shapes is_grad_enabled is_autocast_enabled get_default_dtype save": (
        "... -> none"
    ),
}
_FACTORIES = {
    "zeros ones empty rand randn": "*size -> sized",
    "full empty_strided": "size ... -> sized",
    "randint": "high size -> sized | low high size -> sized",
    "tensor as_tensor": "data ... -> data",
    "asarray": "obj -> data",
    "from_numpy": "ndarray -> array",
    "scalar_tensor": "... -> scalar",
    "arange linspace logspace eye randperm tril_indices triu_indices hann_window hamming_window "
    "blackman_window bartlett_window kaiser_window fft.fftfreq fft.rfftfreq": "... -> dimensions",
    " ".join(["Tensor", *LEGACY_TYPES, *(f"cuda.{name}" for name in LEGACY_TYPES)]): (
        "... -> dimensions"
    ),
}
_LINALG = {
    "norm": "INPUT ord dim keepdim -> reduced",
    "vector_norm": "X ord dim keepdim -> reduced",
    "matrix_norm det cond": "A ... -> unknown",
    "matrix_rank": "INPUT TOL?#= ... * ATOL?# RTOL?# -> unknown",
    "pinv": "A RCOND?#= ... * ATOL?# RTOL?# -> dimensions",
    "slogdet": "A -> several unknown",
    "inv cholesky eigvals eigvalsh svdvals matrix_exp matrix_power diagonal": (
        "A ... -> dimensions"
    ),
    "svd qr eig eigh lu lu_factor": "A ... -> several dimensions",
    "inv_ex cholesky_ex": "A ... -> several unknown",
    "solve solve_triangular": "A B -> dimensions",
    "lstsq": "A B rcond -> several unknown",
    "lu_solve": "LU PIVOTS B -> dimensions",
    "cross": "INPUT OTHER -> dimensions",
    "matmul": "INPUT OTHER -> unknown",
    "vecdot": "X? Y? -> unknown",
    "multi_dot": "[TENSORS] -> unknown",
}
_FFT = {
    "fft ifft rfft irfft hfft ihfft fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn fftshift "
    "ifftshift": "INPUT ... -> dimensions"
}
_SPECIAL = {
    "erf erfc erfcx erfinv expit expm1 exp2 log1p logit gammaln digamma psi entr i0 i0e i1 i1e "
    "ndtr ndtri log_ndtr sinc softmax log_softmax multigammaln": "INPUT ... -> same",
    "xlogy xlog1py zeta": "INPUT?# OTHER?# -> same",
    "logsumexp": "INPUT dim keepdim -> reduced",
}
FUNCTIONS = {
    **{f"torch.{name}": overloads for name, overloads in SHARED.items()},
    **table({**_FUNCTIONS, **_FACTORIES}, "torch."),
    **table(_LINALG, "torch.linalg."),
    **table(_FFT, "torch.fft."),
    **table(_SPECIAL, "torch.special."),
}

METHODS = SHARED | table(
    {
        "float double half bfloat16 long int short char byte bool cfloat cdouble contiguous "
        "coalesce zero_": "INPUT -> same",
        "requires_grad_ normal_ uniform_ bernoulli_ random_ exponential_ geometric_ log_normal_ "
        "cauchy_ fill_diagonal_ to_sparse to_dense": "INPUT ... -> same",
        "fill_": "INPUT value -> same",
        "copy_": "INPUT src non_blocking -> same",
        "where": "INPUT? CONDITION? OTHER?# -> same",
        "view expand resize_ sum_to_size new_zeros new_ones new_empty": "INPUT *size -> sized",
        "reshape": "INPUT *shape -> sized",
        "new_full": "INPUT size fill_value -> sized",
        "new_tensor": "INPUT data -> data",
        "new": "INPUT ... -> dimensions",
        "view_as reshape_as expand_as": "INPUT other -> like",
        "repeat": "INPUT *repeats -> tiled",
        "unfold": "INPUT dimension size step -> dimensions",
        "backward": "INPUT GRADIENT?= ... -> none",
        "numpy": "input@numpy * force -> none",
        "item tolist numel nelement dim ndimension element_size data_ptr get_device "
        "is_floating_point is_complex is_contiguous storage_offset": "input -> none",
        "size stride": "input dim -> none",
    }
)
ONLY_ON_TENSORS = word_set(
    "unsqueeze detach contiguous permute expand_as view_as reshape_as unflatten narrow unbind "
    "chunk repeat_interleave masked_fill masked_select masked_scatter gather index_select "
    "index_add index_copy index_fill index_put scatter_add scatter_reduce take_along_dim softmax "
    "log_softmax logsumexp sigmoid rsqrt clamp clamp_min clamp_max topk long bmm baddbmm addmm "
    "addcmul addcdiv new_zeros new_ones new_full new_empty new_tensor"
)
"""Methods that tell a tensor from a container, an array, a data frame and a module. So do the
in-place ones, but for `requires_grad_`."""
ALSO_SUBMODULES = word_set("softmax log_softmax norm flatten unflatten unfold")
"""`block.softmax(x)` fits the method's signature, and calls a layer."""
ASK_FOR_SEVERAL = word_set("as_tuple return_inverse return_counts return_indices")
"""With one of these set, the result is a tuple."""
KEYWORD_ALIASES = {"axis": "dim", "keepdims": "keepdim"}
OPERATORS = word_set("+ - * / // % ** & | ^ << >> == != < <= > >= @ ~")
