import torch
from lightning.pytorch.trainer.trainer import Trainer


def prepare(load, devices):
    trainer = Trainer(devices=devices)
    rows = torch.ones(2, 4).to(torch.device(f"cuda:{trainer.local_rank}"))
    return load(trainer).cuda()(rows)
