import torch
import torch.nn as nn
from torch.utils.data import DataLoader, TensorDataset


def main():
    torch.manual_seed(0)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model = nn.Linear(4, 2)
    model.to(device)
    loader = DataLoader(TensorDataset(torch.randn(16, 4), torch.randint(2, (16,))), batch_size=8)
    for images, labels in loader:
        images.to(device)
        labels.to(device)
        loss = nn.functional.cross_entropy(model(images), labels)
        print(loss.item())


if __name__ == "__main__":
    main()
