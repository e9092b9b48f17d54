import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
x = torch.ones(3, device=device, dtype=torch.bfloat16)
print(x.numpy())
