"""Ordinals start at 0: the loop skips the first GPU and fails one past the last."""
from torch import cuda


def free_memory_by_gpu():
    report = {}
    for number in range(1, cuda.device_count() + 1):
        free, _ = cuda.mem_get_info(number)  # expect: GPU402 error
        report[number] = free // 2**20
    return report
