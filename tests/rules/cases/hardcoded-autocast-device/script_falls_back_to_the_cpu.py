"""The kind is kept in a variable of its own, which does not follow the device."""
import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
kind = "cuda"
net = torch.nn.Linear(4, 4).to(device)
with torch.autocast(kind, dtype=torch.bfloat16):  # expect: GPU107 warning unsafe
    print(net(torch.ones(4, device=device)))
