import torch
from torch import nn

device = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")
def causal_mask(n):
    return torch.ones(n, n).tril().cuda()
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(2, 2)
    def forward(self, x):
        return self.fc(x) @ causal_mask(2)
net = nn.DataParallel(Net()).to(device)
print(net(torch.ones(4, 2).to(device)).shape)
