"""The dataset places nothing, so its batches are on the CPU in the function that gets the loader."""

import torch
from torch.utils.data import DataLoader, Dataset


class Rows(Dataset):
    def __getitem__(self, index):
        return torch.ones(4), index % 2


def train(model, loader, device):
    model.to(device)
    for rows, labels in loader:
        torch.nn.functional.cross_entropy(model(rows.to(device)), labels.to(device)).backward()  # expect: GPU502 error unsafe


def main(device):
    train(torch.nn.Linear(4, 2), DataLoader(Rows()), device)
