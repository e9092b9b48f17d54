import numpy as np
import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
img = torch.arange(4.0, device=device)
view = img.numpy()
np.clip(view, 0, 1, out=view)
print("max", img.max().item())
