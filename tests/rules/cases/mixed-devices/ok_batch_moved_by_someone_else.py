"""Fine: a generator moves one loop's batches, and DataParallel scatters the other's itself."""
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def uploaded(loader, where):
    for batch in loader:
        yield [part.to(where) for part in batch]


def main():
    where = torch.device("cuda")  # expect: GPU103 warning unsafe
    net = nn.Linear(6, 1).to(where)
    loader = DataLoader(TensorDataset(torch.randn(64, 6)), batch_size=16)
    for (rows,) in uploaded(loader, where):
        net(rows).mean().backward()
    spread = nn.DataParallel(net)
    for (rows,) in loader:
        spread(rows).mean().backward()


if __name__ == "__main__":
    main()
