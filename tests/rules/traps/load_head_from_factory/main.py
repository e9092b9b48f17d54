import torch
from torch import nn

class Memory(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("keys", torch.zeros(0, 2))
    def _load_from_state_dict(self, state, prefix, *rest):
        self.keys = state[prefix + "keys"]  # Its length varies.
    def forward(self, x):
        return torch.cat([self.keys, x])
def make_head():
    return Memory()
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = make_head()
    def forward(self, x):
        return self.head(x)
import earlier_run
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = Net().to(device)
net.load_state_dict(torch.load("checkpoint.pt"))
print(net(torch.ones(1, 2, device=device)).shape)
