"""The script has started CUDA by now, so the mask renumbers nothing."""

import os

import torch


class Experiment:
    def acquire(self, args):
        os.environ["CUDA_VISIBLE_DEVICES"] = str(args.gpu)
        return torch.device(f"cuda:{args.gpu}")
