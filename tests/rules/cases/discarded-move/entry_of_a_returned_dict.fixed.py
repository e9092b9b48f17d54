import torch


def blank_batch(size, device):
    mask = torch.ones(size, 8)
    mask = mask.to(device)  # expect: GPU503 error unsafe
    return {"mask": mask}
