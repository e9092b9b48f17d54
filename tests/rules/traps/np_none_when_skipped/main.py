import numpy as np
import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = nn.Linear(2, 2).to(device)
def export(with_logits=False):
    logits = None
    if with_logits:
        with torch.no_grad():
            logits = net(torch.ones(1, 2).to(device))
    return {"logits": np.array(logits)}
print(export())
