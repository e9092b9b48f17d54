"""detach() keeps the tensor on the GPU, so numpy() raises whenever one is present."""
import torch


def project(points, width=2):
    where = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    squeeze = torch.nn.Linear(points.size(1), width).to(where)
    flat = squeeze(points.to(where))
    coordinates = flat.detach().numpy()  # expect: GPU504 error safe
    return coordinates - coordinates.mean(axis=0)
