import numpy as np
import torch


class Clusters(torch.nn.Module):
    def forward(self, points):
        return label(points)


def group(points, device):
    return np.asarray(Clusters().to(device)(points.cpu()))
