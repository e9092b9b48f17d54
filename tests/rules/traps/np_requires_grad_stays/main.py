import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
x = torch.ones(3, device=device)
x.requires_grad_()
y = x * 2
print(y.numpy())
