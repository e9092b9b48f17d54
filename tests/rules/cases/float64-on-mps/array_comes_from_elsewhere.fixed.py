"""The array is made in a constructor, or by a caller in the file."""
import numpy as np
import torch

device = torch.accelerator.current_accelerator()


class Replay:
    def __init__(self):
        self.rewards = np.zeros(8)

    def sample(self, picked):
        return torch.as_tensor(self.rewards[picked], device=device, dtype=torch.float32 if torch.device(device).type == "mps" else None)  # expect: GPU108 warning unsafe


def upload(array):
    return torch.from_numpy(array).to(device, dtype=torch.float32 if torch.device(device).type == "mps" else None)  # expect: GPU108 warning unsafe


print(upload(0.9 ** np.arange(5)).type(torch.DoubleTensor))
