"""`torch.nn`: its functions, its helpers, and the layers that compare tensors."""

from __future__ import annotations

from devlint.torch_api.signatures.notation import table

_FUNCTIONAL = {
    "relu relu6 elu selu celu gelu silu mish leaky_relu rrelu hardtanh hardswish hardsigmoid "
    "hardshrink softshrink tanhshrink softplus softsign threshold sigmoid logsigmoid tanh softmax "
    "softmin log_softmax normalize dropout alpha_dropout pad": "INPUT ... -> same",
    "gumbel_softmax": "LOGITS ... -> same",
    "glu dropout1d dropout2d dropout3d interpolate upsample upsample_nearest upsample_bilinear "
    "unfold fold pixel_shuffle pixel_unshuffle channel_shuffle local_response_norm one_hot pdist "
    "avg_pool1d avg_pool2d avg_pool3d lp_pool1d lp_pool2d adaptive_avg_pool1d adaptive_avg_pool2d "
    "adaptive_avg_pool3d": "INPUT ... -> dimensions",
    "max_pool1d max_pool2d max_pool3d": (
        "INPUT kernel_size stride padding dilation ceil_mode return_indices -> dimensions"
    ),
    "adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d": (
        "INPUT output_size return_indices -> dimensions"
    ),
    "max_unpool1d max_unpool2d max_unpool3d": "INPUT INDICES ... -> dimensions",
    "prelu": "INPUT WEIGHT -> unknown",
    "linear": "INPUT WEIGHT BIAS?= -> dimensions",
    "bilinear": "INPUT1 INPUT2 WEIGHT BIAS?= -> dimensions",
    "conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d": (
        "INPUT WEIGHT BIAS= ... -> dimensions"
    ),
    "embedding": "INPUT WEIGHT ... -> dimensions",
    "embedding_bag": "INPUT WEIGHT OFFSETS= ... * PER_SAMPLE_WEIGHTS -> dimensions",
    "layer_norm": "INPUT normalized_shape WEIGHT= BIAS= eps -> dimensions",
    "rms_norm": "INPUT normalized_shape WEIGHT= eps -> dimensions",
    "group_norm": "INPUT num_groups WEIGHT= BIAS= eps -> dimensions",
    "batch_norm instance_norm": (
        "INPUT RUNNING_MEAN?= RUNNING_VAR?= WEIGHT?= BIAS?= ... -> dimensions"
    ),
    "grid_sample": "INPUT GRID ... -> dimensions",
    "affine_grid": "THETA ... -> dimensions",
    "scaled_dot_product_attention": "QUERY KEY VALUE ATTN_MASK?= ... -> dimensions",
    "cosine_similarity": "X1 X2 dim=1 eps -> dropped",
    "pairwise_distance": "X1? X2? ... -> unknown",
}
_REDUCTION = "size_average reduce reduction"
_LOSSES = {
    "mse_loss": f"INPUT TARGET {_REDUCTION} WEIGHT?= -> loss",
    "l1_loss": f"INPUT? TARGET? {_REDUCTION} WEIGHT?= -> loss",
    "smooth_l1_loss": f"INPUT TARGET {_REDUCTION} beta -> loss",
    "huber_loss": "INPUT TARGET reduction delta WEIGHT?= -> loss",
    "kl_div soft_margin_loss multilabel_margin_loss": f"INPUT? TARGET? {_REDUCTION} ... -> loss",
    "binary_cross_entropy": f"INPUT TARGET WEIGHT?= {_REDUCTION} -> loss",
    "binary_cross_entropy_with_logits": f"INPUT? TARGET WEIGHT?= {_REDUCTION} POS_WEIGHT?= -> loss",
    "cross_entropy nll_loss": (
        "INPUT TARGET WEIGHT= size_average ignore_index reduce reduction ... -> loss"
    ),
    "multi_margin_loss": f"INPUT TARGET p margin WEIGHT= {_REDUCTION} -> loss",
    "multilabel_soft_margin_loss": f"INPUT? TARGET?# WEIGHT?#= {_REDUCTION} -> loss",
    "hinge_embedding_loss": f"INPUT? TARGET? margin {_REDUCTION} -> loss",
    "margin_ranking_loss cosine_embedding_loss": (
        f"INPUT1? INPUT2? TARGET? margin {_REDUCTION} -> loss"
    ),
    "triplet_margin_loss": f"ANCHOR? POSITIVE? NEGATIVE? margin p eps swap {_REDUCTION} -> loss",
    "poisson_nll_loss": "INPUT? TARGET? log_input full size_average eps reduce reduction -> loss",
    "gaussian_nll_loss": "INPUT? TARGET?# VAR?# full eps reduction -> loss",
    "ctc_loss": "LOG_PROBS targets input_lengths target_lengths blank reduction ... -> loss",
}
_HELPERS = {
    "utils.rnn.pack_padded_sequence": "INPUT lengths@cpu ... -> dimensions",
    "utils.rnn.PackedSequence": "DATA batch_sizes@cpu ... -> dimensions",
    "utils.rnn.pad_sequence": "[SEQUENCES]? ... -> dimensions",
    "utils.rnn.unpad_sequence": "PADDED_SEQUENCES ... -> several dimensions",
    "utils.parameters_to_vector": "[PARAMETERS] -> dimensions",
}
_INITIALISERS = {
    "uniform_ normal_ trunc_normal_ constant_ ones_ zeros_ eye_ orthogonal_ xavier_uniform_ "
    "xavier_normal_ kaiming_uniform_ kaiming_normal_": "TENSOR ... -> same"
}
FUNCTIONS = {
    **table({**_FUNCTIONAL, **_LOSSES}, "torch.nn.functional."),
    **table(_HELPERS, "torch.nn."),
    **table(_INITIALISERS, "torch.nn.init."),
}
GIVE_A_PACKED_SEQUENCE = frozenset(
    {"torch.nn.utils.rnn.pack_padded_sequence", "torch.nn.utils.rnn.PackedSequence"}
)
FOLLOW_THE_FIRST_ITEM = frozenset({"torch.nn.utils.rnn.pad_sequence"})
"""These copy the later items of their list from any device."""

_LAYERS = {
    "MSELoss": ("mse_loss", _REDUCTION),
    "L1Loss": ("l1_loss", _REDUCTION),
    "SmoothL1Loss": ("smooth_l1_loss", f"{_REDUCTION} beta"),
    "HuberLoss": ("huber_loss", "reduction delta"),
    "KLDivLoss": ("kl_div", f"{_REDUCTION} log_target"),
    "SoftMarginLoss": ("soft_margin_loss", _REDUCTION),
    "MultiLabelMarginLoss": ("multilabel_margin_loss", _REDUCTION),
    "BCELoss": ("binary_cross_entropy", f"weight {_REDUCTION}"),
    "BCEWithLogitsLoss": ("binary_cross_entropy_with_logits", f"weight {_REDUCTION} pos_weight"),
    "CrossEntropyLoss": ("cross_entropy", "weight size_average ignore_index reduce reduction"),
    "NLLLoss": ("nll_loss", "weight size_average ignore_index reduce reduction"),
    "MultiMarginLoss": ("multi_margin_loss", f"p margin weight {_REDUCTION}"),
    "MultiLabelSoftMarginLoss": ("multilabel_soft_margin_loss", f"weight {_REDUCTION}"),
    "HingeEmbeddingLoss": ("hinge_embedding_loss", f"margin {_REDUCTION}"),
    "MarginRankingLoss": ("margin_ranking_loss", f"margin {_REDUCTION}"),
    "CosineEmbeddingLoss": ("cosine_embedding_loss", f"margin {_REDUCTION}"),
    "TripletMarginLoss": ("triplet_margin_loss", f"margin p eps swap {_REDUCTION}"),
    "PoissonNLLLoss": ("poisson_nll_loss", "log_input full size_average eps reduce reduction"),
    "GaussianNLLLoss": ("gaussian_nll_loss", ""),
    "CTCLoss": ("ctc_loss", "blank reduction"),
    "CosineSimilarity": ("cosine_similarity", "dim eps"),
    "PairwiseDistance": ("pairwise_distance", ""),
}
LAYERS = {
    f"torch.nn.{layer}": (f"torch.nn.functional.{function}", tuple(settings.split()))
    for layer, (function, settings) in _LAYERS.items()
}
"""The function that a layer calls, and the positional parameters of its constructor, which it
passes on under the same keywords."""
