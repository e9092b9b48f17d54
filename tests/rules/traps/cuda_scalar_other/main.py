import argparse
import torch

cli = argparse.ArgumentParser()
cli.add_argument("--cuda", action="store_true")
args = cli.parse_args()
device = torch.device("cuda" if args.cuda else "cpu")
def scaled(x, temperature):
    t = torch.as_tensor(temperature).to(device)
    return x.cuda() / t
print(scaled(torch.ones(2), 0.5))
