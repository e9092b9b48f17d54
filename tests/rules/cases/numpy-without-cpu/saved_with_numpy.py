"""The array is the second argument."""

import torch
import numpy as np
import torch.nn as nn

device = "cuda" if torch.cuda.is_available() else "cpu"
emb = nn.Embedding(9, 4).to(device)
np.save("emb.npy", emb.weight.data)  # expect: GPU504 error safe
