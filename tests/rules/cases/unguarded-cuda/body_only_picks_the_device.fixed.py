"""The fallback shows a CPU path although nothing is placed here."""

import torch


def setup():
    has = torch.cuda.is_available()
    dev = "cuda" if has else "cpu"
    if torch.cuda.is_available():
        print(f"Using {dev}: {torch.cuda.get_device_name(0)}")  # expect: GPU104 error safe
    return dev
