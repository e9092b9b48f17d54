"""The encoding has no CPU version, so nobody takes the fallback."""

import tinycudann
import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
encode = tinycudann.Encoding(3, {"otype": "Identity"})
print(encode(torch.zeros(4, 3, device=device)))
torch.cuda.synchronize()
