"""The batch is sized for GPU 0's memory, so a smaller chosen GPU runs out."""
import torch

BYTES_PER_SAMPLE = 48 * 2**20


def allocate_batch(job):
    torch.cuda.set_device(job["gpu"])
    capacity = torch.cuda.get_device_properties(job["gpu"]).total_memory  # expect: GPU101 error unsafe
    count = int(0.8 * capacity) // BYTES_PER_SAMPLE
    return torch.empty(count, 3, 2048, 2048, device=f"cuda:{job['gpu']}")
