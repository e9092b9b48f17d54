"""The project trains nothing, so nothing shows how its weights were saved."""

import torch

import os
from networks import Denoiser

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")

net = Denoiser()
net.load_state_dict(torch.load(os.path.join("weights", "denoiser" + ".pth")))
net.to(device)
