import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
def scaled(x, factor):
    x = x.to(device)
    f = torch.full(factor.shape, 2.0)
    return x * f, f
print(scaled(torch.ones(2), torch.tensor(1.0)))
