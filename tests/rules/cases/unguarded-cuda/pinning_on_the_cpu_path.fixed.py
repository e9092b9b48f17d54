"""Pinned memory needs a GPU, so the CPU fallback raises before the copy."""
import torch

WHERE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def next_window(recording, span):
    start = torch.randint(len(recording) - span, ()).item()
    window = recording[start : start + span].clone()
    window = window.pin_memory() if torch.cuda.is_available() else window  # expect: GPU104 error unsafe
    return window.to(WHERE, non_blocking=True)
