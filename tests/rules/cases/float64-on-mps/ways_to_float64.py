"""The file picks MPS, and float64 gets there by a dtype, a cast, an array and a buffer."""
import numpy as np
import torch

device = torch.device("mps" if torch.backends.mps.is_available() else "cpu")


class Schedule(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("betas", 1 - torch.linspace(0, 1, 4, dtype=torch.float64))


def angles(rows: torch.Tensor):
    steps = torch.arange(4, dtype=torch.float64, device=rows.device)  # expect: GPU108 warning unsafe
    return steps, rows.double()  # expect: GPU108 warning unsafe


def total(rows: torch.Tensor):
    return torch.cumsum(rows, 0, dtype=torch.double)  # expect: GPU108 warning unsafe


weights = torch.tensor(np.array([0.2, 0.8]), device=device)  # expect: GPU108 warning unsafe
noise = torch.from_numpy(np.random.randn(3, 2) * 2).unsqueeze(0)
noise = noise.to(device)  # expect: GPU108 warning unsafe
wide = torch.ones(2).to(device, torch.float64)  # expect: GPU108 warning unsafe
plain = torch.zeros(2, dtype=float, device=device)  # expect: GPU108 warning unsafe
net = torch.nn.Linear(2, 2).double().to(device)  # expect: GPU108 warning unsafe
schedule = Schedule().to(device)  # expect: GPU108 warning unsafe
