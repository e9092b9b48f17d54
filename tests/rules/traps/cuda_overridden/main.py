import torch
from torch import nn

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(2, 2)
        self.anchors = {"small": torch.ones(2)}
    def cuda(self, device=None):
        self.anchors = {k: v.cuda(device) for k, v in self.anchors.items()}
        return super().cuda(device)
    def forward(self, x):
        return self.fc(x) * self.anchors["small"]
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = Net().cuda()
print(net(torch.ones(1, 2).to(device)).shape)
