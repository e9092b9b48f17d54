import torch
import torch.nn as nn
import torch.nn.functional as F
CONFIG = {"device": "cuda:1", "lr": 0.01, "steps": 2}
def train(cfg):
    device = torch.device(cfg["device"])
    model = nn.Linear(3, 1)
    model.to(torch.device("cuda:0"))
    opt = torch.optim.SGD(model.parameters(), lr=cfg["lr"])
    for _ in range(cfg["steps"]):
        x, y = torch.randn(4, 3).to(device), torch.randn(4, 1).to(device)
        loss = F.mse_loss(model(x), y)
        loss.backward()
        opt.step()
    print(loss.item())
torch.manual_seed(0)
train(CONFIG)
