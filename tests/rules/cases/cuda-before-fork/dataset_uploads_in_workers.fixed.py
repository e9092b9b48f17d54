"""Forked loader workers try to use CUDA after the parent has started it, and raise."""
import torch
from torch.utils.data import DataLoader, Dataset

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Patches(Dataset):
    def __len__(self):
        return 512

    def __getitem__(self, position):
        return torch.rand(3, 16, 16).to(device)  # expect: GPU103 warning unsafe


def main():
    net = torch.nn.Conv2d(3, 4, 3).to(device)  # expect: GPU103 warning unsafe
    loader = DataLoader(Patches(), batch_size=32, num_workers=2)  # expect: GPU403 warning
    for patches in loader:
        net(patches).mean().backward()


if __name__ == "__main__":
    main()
