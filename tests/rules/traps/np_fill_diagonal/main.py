import numpy as np
import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
sim = torch.ones(3, 3, device=device)
np.fill_diagonal(sim.numpy(), 0)
print("sum", sim.sum().item())
