"""A function object is always true, so the CPU fallback is never taken."""
import torch


def blur(picture, radius=2):
    where = "cuda" if torch.cuda.is_available else "cpu"  # expect: GPU202 error unsafe
    picture = picture.to(where)
    side = 2 * radius + 1
    smooth = torch.nn.functional.avg_pool2d(picture, side, stride=1, padding=radius)
    return smooth.cpu()
