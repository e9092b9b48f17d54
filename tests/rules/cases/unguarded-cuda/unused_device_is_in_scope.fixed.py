"""The file has a device already, so the fix binds no second."""
import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = torch.nn.Linear(4, 2).to(device)  # expect: GPU104 error safe
print(net(torch.ones(4).to(device)))  # expect: GPU104 error safe
