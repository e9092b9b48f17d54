"""A warning: the script can only ever use the first visible GPU, and dies on a host without one."""
import torch
from torch import nn


def main():
    net = nn.Sequential(nn.Linear(8, 32), nn.Tanh(), nn.Linear(32, 1)).cuda()  # expect: GPU103 warning unsafe
    adam = torch.optim.Adam(net.parameters())
    for _ in range(200):
        rows = torch.rand(128, 8, device="cuda")  # expect: GPU103 warning unsafe
        adam.zero_grad()
        nn.functional.mse_loss(net(rows), rows.sum(1, keepdim=True)).backward()
        adam.step()


if __name__ == "__main__":
    main()
