"""The branch never ran, and waking it changes the model's dtype."""

import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
model = nn.Linear(2, 2).to(device)
if device == "cuda":  # expect: GPU203 error unsafe
    model = model.half()
print(model(torch.ones(2, device=device)))
