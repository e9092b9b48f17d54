"""SciPy would refuse an input on a GPU long before the two meet."""

import torch


def stretch(table: torch.Tensor, factor):
    from scipy import ndimage

    longer = torch.from_numpy(ndimage.zoom(table[1:], factor))
    return torch.cat([table[:1], longer])
