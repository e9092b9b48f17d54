import torch
from boxes import Boxes
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
b = Boxes(torch.ones(2, 4)).to(device)
print(b.numpy().shape)
