import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
state = torch.zeros(2, device=device)
view = state.numpy()
state.add_(1)
print(view.tolist())
