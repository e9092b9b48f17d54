"""What other libraries do with a tensor."""

from __future__ import annotations

from devlint.torch_api import names, word_set
from devlint.torch_api.signatures.notation import table

_EINOPS = {
    "rearrange repeat": "TENSOR pattern -> pattern",
    "reduce": "TENSOR pattern reduction -> pattern",
    "einsum": "*TENSORS pattern -> pattern",
    "pack": "[TENSORS] pattern -> several dimensions",
    "unpack": "TENSOR packed_shapes pattern -> several unknown",
    "parse_shape": "... -> none",
}
# Not `sum`, `mean`, `max`, `reshape`, `squeeze` and the like, which call the tensor's own method.
_NUMPY = {
    "array": "object@numpy ...",
    "asarray asanyarray ascontiguousarray copy argmax argmin argsort argpartition argwhere sort "
    "cumsum cumprod percentile quantile median nanmean nanmedian nansum nanstd nanmax nanmin "
    "count_nonzero flatnonzero diff expand_dims ravel roll zeros_like ones_like "
    "linalg.inv linalg.pinv linalg.det linalg.svd linalg.eig linalg.eigh linalg.cholesky "
    "fft.fft fft.rfft fft.fft2": "a@numpy ...",
    "sqrt square exp log log2 log10 log1p abs absolute sign floor ceil rint sin cos tan tanh "
    "arccos arcsin arctan isnan isinf isfinite logical_not nan_to_num bincount linalg.norm "
    "float32 float64 uint8 int32 int64": "x@numpy ...",
    "add subtract multiply divide power maximum minimum arctan2 matmul equal logical_and "
    "logical_or": "x1@numpy x2@numpy ...",
    "dot outer inner cross allclose isclose linalg.solve": "a@numpy b@numpy ...",
    "concatenate stack": "arrays@numpy ...",
    "vstack hstack dstack column_stack": "tup@numpy",
    "unique": "ar@numpy ...",
    "average": "a@numpy axis weights@numpy ...",
    "histogram": "a@numpy bins range density weights@numpy",
    "where": "condition@numpy x@numpy y@numpy",
    "isin": "element@numpy test_elements@numpy ...",
    "append": "arr@numpy values@numpy axis",
    "corrcoef": "x@numpy y@numpy ...",
    "cov": "m@numpy y@numpy ...",
    "interp": "x@numpy xp@numpy fp@numpy ...",
    "pad": "array@numpy ...",
    "save": "file arr@numpy ...",
    "savetxt": "fname x@numpy ...",
    "savez savez_compressed": "file *args@numpy",
    "testing.assert_allclose": "actual@numpy desired@numpy ...",
}
_PLOTS = {
    "plot semilogx semilogy loglog stem contour contourf pcolormesh": "*args@numpy",
    "step": "x@numpy y@numpy ...",
    "imshow boxplot": "x@numpy ...",
    "matshow": "a@numpy ...",
    "hist": "x@numpy bins range density weights@numpy ...",
    "hist2d": "x@numpy y@numpy ...",
    "scatter": "x@numpy y@numpy s@numpy c@numpy ...",
    "bar": "x@numpy height@numpy ...",
    "barh": "y@numpy width@numpy ...",
    "errorbar": "x@numpy y@numpy yerr@numpy xerr@numpy ...",
    "fill_between": "x@numpy y1@numpy y2@numpy ...",
}
_METRICS = {
    "accuracy_score f1_score precision_score recall_score "
    "jaccard_score precision_recall_fscore_support classification_report "
    "matthews_corrcoef hamming_loss r2_score explained_variance_score mean_squared_error "
    "root_mean_squared_error mean_absolute_error mean_absolute_percentage_error "
    "median_absolute_error": "y_true@numpy y_pred@numpy * sample_weight@numpy",
    "roc_auc_score roc_curve average_precision_score precision_recall_curve top_k_accuracy_score": (
        "y_true@numpy y_score@numpy * sample_weight@numpy"
    ),
    "log_loss brier_score_loss": "y_true@numpy y_proba@numpy * sample_weight@numpy",
    "adjusted_rand_score normalized_mutual_info_score adjusted_mutual_info_score": (
        "labels_true@numpy labels_pred@numpy"
    ),
    "balanced_accuracy_score confusion_matrix": "y_true@numpy y_pred@numpy",
    "cohen_kappa_score": "y1@numpy y2@numpy",
    "auc pairwise_distances pairwise.cosine_similarity pairwise.euclidean_distances": (
        "x@numpy y@numpy ..."
    ),
}
FUNCTIONS = {
    **table(_EINOPS, "einops."),
    **table(_NUMPY, "numpy."),
    **table({**_PLOTS, "imsave": "fname arr@numpy"}, "matplotlib.pyplot."),
    **table(_METRICS, "sklearn.metrics."),
    **table({"len int float bool complex str repr range isinstance hasattr id": "... -> none"}),
}
GIVE_NUMBERS = ("math.", "time.")
"""No function of these modules gives a tensor, but for `math.prod` of tensors."""
SAVE_THEIR_KEYWORDS = names("numpy", "savez savez_compressed")
AXES_METHODS = table(_PLOTS)
GIVE_AXES = names("matplotlib.pyplot", "subplots subplot subplot2grid subplot_mosaic axes gca")
FIGURE_METHODS = word_set("add_subplot add_axes gca twinx twiny")
"""These give axes too."""
AXES_CLASSES = names("matplotlib", "axes.Axes pyplot.Axes")
GIVE_A_SEQUENCE = word_set("list tuple range sorted") | names(
    "numpy", "arange linspace eye stack concatenate vstack hstack"
)
GIVE_A_NUMBER = word_set("len int float bool")
SIZED_ARRAYS = names("numpy", "zeros ones empty full")
