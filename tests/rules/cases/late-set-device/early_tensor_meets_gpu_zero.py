"""The early tensor meets one on GPU 0, so moving the pin is unsafe."""

import argparse

import torch

p = argparse.ArgumentParser()
p.add_argument("--gpu", type=int, default=0)
args = p.parse_args()
a = torch.ones(2).cuda()  # expect: GPU302 error unsafe
b = torch.ones(2, device="cuda:0")  # expect: GPU101 error unsafe
print(a + b)
torch.cuda.set_device(args.gpu)
print(torch.ones(2).cuda())
