"""A warning: the fallback covers a host without a GPU, but a pin or launcher cannot steer the index."""
import torch

WHERE = torch.device("cuda" if torch.cuda.is_available() else "cpu")  # expect: GPU101 warning unsafe


def embed(net, rows):
    return net.to(WHERE)(rows.to(WHERE)).cpu()
