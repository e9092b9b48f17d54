import torch


def ship(rows):
    if torch.cuda.is_available():  # expect: GPU201 error
        rows = rows.cuda()
    return rows
