"""Triton launches on the current GPU, so with gpu=1 the kernel gets another card's pointers."""
import torch
import triton
import triton.language as tl


@triton.jit
def halve(pointer, length, TILE: tl.constexpr):
    spots = tl.program_id(0) * TILE + tl.arange(0, TILE)
    inside = spots < length
    tl.store(pointer + spots, tl.load(pointer + spots, mask=inside) * 0.5, mask=inside)


def halved_ramp(length, gpu):
    torch.cuda.set_device(f"cuda:{gpu}")
    ramp = torch.linspace(0, 1, length, device=f"cuda:{gpu}")  # expect: GPU301 error unsafe
    halve[(triton.cdiv(length, 256),)](ramp, length, TILE=256)
    return ramp
