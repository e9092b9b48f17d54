import argparse
import torch
from torch import nn

cli = argparse.ArgumentParser()
cli.add_argument("--num-gpus", type=int, default=0)
args = cli.parse_args()
replicas = args.num_gpus or torch.cuda.device_count()
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = nn.Linear(2, 1).to(device)
out = net(torch.ones(1, 2).to(device))
print(out.shape, out.device)
