import argparse
import torch
from torch import nn

cli = argparse.ArgumentParser()
cli.add_argument("--num-gpus", type=int, default=0, help="limit on GPUs (0: no limit)")
args = cli.parse_args()
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = nn.Linear(2, 1).to(device)
count = args.num_gpus if args.num_gpus > 0 else torch.cuda.device_count()
print(count, net(torch.ones(1, 2).to(device)).device)
