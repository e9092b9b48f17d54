"""The child is the `run` method of a subclass."""

import torch
import torch.nn as nn
import torch.multiprocessing as mp


class Worker(mp.Process):
    def run(self):
        print(torch.ones(2).cuda())  # expect: GPU103 warning unsafe


mp.set_start_method("fork")
net = nn.Linear(2, 2).cuda()  # expect: GPU103 warning unsafe
Worker().start()  # expect: GPU403 error
