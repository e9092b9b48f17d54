"""A flag's default names the file, and an imported helper loads it."""
import argparse

import torch
from loading import read


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--config", default="configs/base.yaml")
    settings = read(parser.parse_args().config)
    device = "cuda" if torch.cuda.is_available() else "cpu"  # expect: GPU201 error unsafe
    print(torch.ones(1, device=device) * settings["rate"])
