import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
encoder = torch.nn.Linear(4, 4).to(device)


def embed(text):
    rows = torch.ones(len(text), 4).to(device)
    return encoder(rows)


print(embed("cat"))
encoder.cpu()
