import argparse
import torch
from torch import nn

cli = argparse.ArgumentParser()
cli.add_argument("--no-cuda", action="store_true")
args = cli.parse_args()
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = nn.Linear(2, 1).to(device)
