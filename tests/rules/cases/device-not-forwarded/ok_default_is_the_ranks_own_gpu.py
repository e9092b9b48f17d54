import torch


def load_codec(device="cuda" if torch.cuda.is_available() else "cpu"):
    return torch.nn.Linear(4, 4).to(device)


def main(rows, local_rank):
    torch.cuda.set_device(local_rank)
    device = f"cuda:{local_rank}"
    return load_codec()(rows.to(device))
