import torch
class Meter:
    def __init__(self): self.total = 0.0
    def to(self, device): return self
    def __add__(self, other):
        self.total += float(other.numpy().sum())
        return self
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
m = Meter().to(device)
print((m + torch.ones(3)).total)
