"""The hardware alone picks the device, so --no-cuda from options.py does nothing."""
import torch
from options import read_options


def fit(opts):
    where = torch.device("cuda" if torch.cuda.is_available() else "cpu")  # expect: GPU201 error safe
    net = torch.nn.Linear(4, 1).to(where)
    sgd = torch.optim.SGD(net.parameters(), lr=opts.rate)
    for _ in range(opts.steps):
        sgd.zero_grad()
        net(torch.rand(16, 4, device=where)).square().mean().backward()
        sgd.step()


if __name__ == "__main__":
    fit(read_options())
