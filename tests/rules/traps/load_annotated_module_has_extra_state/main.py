import torch
from torch import nn

from ckpt import resume
class Norm(nn.Module):
    mean = None
    def get_extra_state(self):
        return self.mean
    def set_extra_state(self, state):
        self.mean = state
    def forward(self, x):
        return x - self.mean
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = Norm()
net.mean = torch.ones(2, device=device)
torch.save(net.state_dict(), "checkpoint.pt")
resume(net, "checkpoint.pt", device)
print(net(torch.ones(2, device=device)))
