"""The harness gives no device."""

import torch
import triton


@triton.testing.perf_report([])
def bench(size, device="cuda"):
    return torch.randn(size, device="cuda").sum()  # expect: GPU103 warning
