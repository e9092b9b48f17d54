"""The loss holds no tensor, so nothing goes to a GPU."""

import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
criterion = torch.nn.MSELoss(reduction="sum").cuda()
print(criterion(torch.ones(2, device=device), torch.ones(2, device=device)))
