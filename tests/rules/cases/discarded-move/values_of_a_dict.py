import torch


def predict(net, device):
    inputs = {"ids": torch.ones(2, 8), "mask": torch.ones(2, 8)}
    for entry in inputs.values():
        entry.to(device)  # expect: GPU503 error
    return net(**inputs)
