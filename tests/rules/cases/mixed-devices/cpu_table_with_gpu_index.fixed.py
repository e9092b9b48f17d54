"""A CPU tensor refuses indices that are on a GPU."""


def top_boxes(boxes, scores, device):
    boxes = boxes.cpu()
    keep = scores.to(device).topk(5).indices
    return boxes.to(device)[keep]  # expect: GPU502 error unsafe
