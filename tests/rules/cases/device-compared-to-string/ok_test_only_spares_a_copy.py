import torch


def to_array(rows):
    return rows.detach().cpu().numpy()


def last(rows: torch.Tensor, only_last):
    if rows.device != "cpu" and only_last:
        found = rows[-1].cpu().numpy()
    elif rows.device != "cpu":
        found = to_array(rows)
    else:
        found = rows.numpy()
    return found


def listed(rows: torch.Tensor):
    if rows.device == "cpu":
        found = rows.tolist()
    else:
        found = rows.cpu().tolist()
    return found
