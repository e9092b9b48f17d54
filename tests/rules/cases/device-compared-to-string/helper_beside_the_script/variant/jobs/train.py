"""`util` is the one in the nearest folder above, and its helper gives a `torch.device`."""

from util.pick import best

is_fast = best() == "cuda"  # expect: GPU203 error unsafe
