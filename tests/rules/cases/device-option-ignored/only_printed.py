"""The options are shown, and kept in a variable that places nothing."""
import argparse

import torch


def build(args):
    return torch.nn.Linear(args.width, 2)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--width", type=int, default=4)
    parser.add_argument("--device", default="cpu")  # expect: GPU205 error
    parser.add_argument("--gpu-id", type=int, default=0)  # expect: GPU205 error
    parser.add_argument("--no-cuda", action="store_true")  # expect: GPU205 error
    args = parser.parse_args()
    print(vars(args))
    device = torch.device("cpu" if args.no_cuda else args.device)
    print(f"training on {device}")
    print(build(args)(torch.ones(args.width)))


if __name__ == "__main__":
    main()
