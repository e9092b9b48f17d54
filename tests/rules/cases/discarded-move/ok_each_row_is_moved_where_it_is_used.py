import torch


def rows_of(boxes: torch.Tensor, device):
    boxes.to(device)
    return [boxes[number].to(device) for number in range(len(boxes))]
