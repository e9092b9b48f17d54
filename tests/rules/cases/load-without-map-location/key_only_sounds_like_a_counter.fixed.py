"""`best_step_loss` may be a tensor, so loading onto the CPU is not safe."""

import torch


def resume(model, path, device):
    model.to(device)
    ck = torch.load(path, map_location=device)  # expect: GPU106 error unsafe
    model.load_state_dict(ck["m"])
    step = ck["global_step"]
    best = ck["best_step_loss"]
    return model(torch.ones(2, device=device)).sum() < best
