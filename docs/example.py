import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cuda:0")
device = torch.device(parser.parse_args().device)

model = torch.nn.Linear(4, 2).to(device)
batch = torch.randn(3, 4).to(device)
labels = torch.tensor([0, 1, 1]).cuda()
torch.nn.functional.cross_entropy(model(batch), labels).backward()
