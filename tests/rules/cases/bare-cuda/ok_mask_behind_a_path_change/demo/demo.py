"""The settings are found through `sys.path`, and mask."""

from torch import nn

import argparse
import sys

sys.path.insert(0, "../main")
from config import set_gpus

parser = argparse.ArgumentParser()
parser.add_argument("--gpu", type=int)
set_gpus(parser.parse_args().gpu)
net = nn.Linear(2, 2).cuda()  # expect: GPU103 warning
