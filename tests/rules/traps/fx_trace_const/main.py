import torch
from torch import nn

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(3, 3)
    def forward(self, x):
        return self.fc(x + torch.tensor([1.0, 2.0, 3.0]))
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = Net().to(device)
traced = torch.fx.symbolic_trace(net)
print(traced(torch.ones(1, 3).to(device)).shape, list(traced.state_dict()))
