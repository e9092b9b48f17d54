import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--use-cuda", action="store_true", default=True)  # expect: GPU205 error
args = parser.parse_args()
net = torch.nn.Linear(4, 4)
if args.use_cuda:
    net.cuda()
print(net(torch.ones(4).cuda()))  # expect: GPU103 warning
