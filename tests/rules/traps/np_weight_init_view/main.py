import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
w = torch.ones(2, 2, device=device)
w.numpy().fill(0)
print("sum", w.sum().item())
