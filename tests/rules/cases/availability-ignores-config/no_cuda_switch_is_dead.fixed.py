"""--no-cuda is accepted and has no effect."""
import argparse

import torch


def main():
    cli = argparse.ArgumentParser()
    cli.add_argument("--no-cuda", action="store_true", help="stay on the CPU")
    cli.add_argument("--width", type=int, default=512)
    opts = cli.parse_args()

    where = "cuda" if torch.cuda.is_available() and not opts.no_cuda else "cpu"  # expect: GPU201 error safe
    net = torch.nn.Linear(opts.width, opts.width).to(where)
    print(net(torch.ones(1, opts.width, device=where)).norm().item())


if __name__ == "__main__":
    main()
