import torch
import torch.nn as nn
torch.manual_seed(0)
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = nn.Linear(2, 2).to(device)
seen = []
def hook(mod, args):
    seen.append(args[0].numpy())
    return (args[0].to(device),)
net.register_forward_pre_hook(hook)
x = torch.ones(1, 2)
print(net(x).shape, seen)
