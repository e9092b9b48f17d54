"""Weights that were quantized dynamically have never been on a GPU."""

import torch


def restore(net, path, is_small):
    device = torch.device("cuda" if torch.cuda.is_available() and not is_small else "cpu")
    net.to(device)
    if is_small:
        net = torch.quantization.quantize_dynamic(net, {torch.nn.Linear})
        quantized_weights = torch.load(path)
        net.load_state_dict(quantized_weights)
    return net
