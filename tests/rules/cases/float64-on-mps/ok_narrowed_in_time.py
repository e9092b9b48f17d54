"""Each value is float32 by the time that it reaches MPS, or never goes there."""
import numpy as np
import torch

device = torch.device("mps" if torch.backends.mps.is_available() else "cpu")
table = np.linspace(0, 1, 4)
first = torch.from_numpy(table).float().to(device)
second = torch.from_numpy(table.astype(np.float32)).to(device)
third = torch.as_tensor(table, dtype=torch.float32, device=device)
fourth = torch.from_numpy(table).to(device, torch.float32)
counts = torch.from_numpy(np.zeros(3, np.int64)).to(device)
listed = torch.tensor([0.5, 0.25], device=device)
scaled = (torch.ones(2) * np.random.rand()).to(device)
chosen = torch.zeros(2, dtype=torch.float32 if device.type == "mps" else torch.float64, device=device)
exact = first.cpu().double()
if device.type != "mps":
    wide = first.double()
maybe = torch.from_numpy(table)
if device.type == "mps":
    maybe = maybe.float()
maybe = maybe.to(device)


def cast_if_asked(array, dtype=None):
    made = torch.from_numpy(array)
    return (made if dtype is None else made.type(dtype)).to(device)


cast_if_asked(table, first.dtype)


def pixels(image):
    return torch.from_numpy(image).to(device).float() / 255


def pixels_or_tensor(image):
    if not torch.is_tensor(image):
        image = torch.from_numpy(image)
    return image.to(device).float()
