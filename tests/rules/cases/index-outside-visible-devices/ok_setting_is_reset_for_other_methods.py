import os

import torch


class Engine:
    def __init__(self, args):
        self.args = args

    def prepare(self):
        if self.args.gpu is not None:
            os.environ["CUDA_VISIBLE_DEVICES"] = str(self.args.gpu)
            self.args.gpu = 0

    def feed(self, rows: torch.Tensor):
        return rows.cuda(self.args.gpu)
