import torch
from exp.basic import Experiment


def main(args, steps):
    args.use_gpu = torch.cuda.is_available()
    for step in steps:
        step(Experiment, args)
