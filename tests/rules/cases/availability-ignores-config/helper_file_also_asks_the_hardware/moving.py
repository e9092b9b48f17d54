import torch


def placed(rows):
    return rows.cuda() if torch.cuda.is_available() else rows
