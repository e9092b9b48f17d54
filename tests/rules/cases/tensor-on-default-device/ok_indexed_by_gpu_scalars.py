"""Fine: an index without dimensions is read as a number."""

import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
cm = torch.zeros(2, 2)
p = torch.ones(3, device=device).long()
for a in p:
    cm[a, a] += 1
print(cm + p.sum().item(), cm * len(p), cm + p.shape[0], cm + float(p[0]))
