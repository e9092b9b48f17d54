"""The network is moved but the loader's batches are not, so the first forward pass raises."""
import torch
from torch.utils.data import DataLoader, TensorDataset


def main():
    where = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    net = torch.nn.Linear(6, 1).to(where)
    sgd = torch.optim.SGD(net.parameters(), lr=0.1)
    table = TensorDataset(torch.randn(64, 6))
    for (rows,) in DataLoader(table, batch_size=16):
        sgd.zero_grad()
        net(rows.to(where)).square().mean().backward()  # expect: GPU502 error safe
        sgd.step()


if __name__ == "__main__":
    main()
