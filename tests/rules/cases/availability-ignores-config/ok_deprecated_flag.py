import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--gpus", type=int, help="Deprecated, and kept for old launch scripts.")
args = parser.parse_args()

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
print(torch.nn.Linear(4, 2).to(device))
