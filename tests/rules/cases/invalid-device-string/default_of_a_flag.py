"""The default reaches torch as it is."""

import argparse
import torch.nn as nn

p = argparse.ArgumentParser()
p.add_argument("--device", default="cuda:0,1")  # expect: GPU404 error
net = nn.Linear(2, 2).to(p.parse_args().device)
