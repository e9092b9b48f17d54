"""The helper looks only at the hardware, so a job whose device field is "cpu" runs on a GPU."""
from dataclasses import dataclass

import torch


@dataclass
class ExportJob:
    archive: str
    device: str = "cpu"


def best_device():
    if torch.cuda.device_count() > 0:  # expect: GPU201 error
        return torch.device("cuda")
    return torch.device("cpu")


def run(job: ExportJob, rows):
    where = best_device()
    print(f"exporting {job.archive} on {job.device}")
    net = torch.jit.load(job.archive, map_location=where)
    return net(rows.to(where)).cpu()
