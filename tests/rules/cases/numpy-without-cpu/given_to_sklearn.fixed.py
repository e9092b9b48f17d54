"""What was moved is a tensor, and the metric converts it."""

from sklearn.metrics import f1_score


def score(logits, y, device):
    y = y.to(device)
    return f1_score(y.cpu(), logits.argmax(1).cpu())  # expect: GPU504 error safe
