import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
def step(model, x: torch.Tensor):
    model.to(device)
    x.to(device)
    out = model(x)
    print(out.shape, x.mean())
