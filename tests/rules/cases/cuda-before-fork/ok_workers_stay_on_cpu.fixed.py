"""Fine: the forked loader workers never touch CUDA; only the parent uploads batches."""
import torch
from torch.utils.data import DataLoader, TensorDataset

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def main():
    net = torch.nn.Linear(24, 2).to(device)  # expect: GPU103 warning unsafe
    table = TensorDataset(torch.randn(2048, 24))
    for (rows,) in DataLoader(table, batch_size=64, num_workers=4, pin_memory=True):
        net(rows.to(device, non_blocking=True)).mean().backward()  # expect: GPU103 warning unsafe


if __name__ == "__main__":
    main()
