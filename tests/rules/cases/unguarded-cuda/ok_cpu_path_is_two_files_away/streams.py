"""Between the script and this file, nothing is known of the path."""

import torch


def side_stream():
    return torch.cuda.Stream()
