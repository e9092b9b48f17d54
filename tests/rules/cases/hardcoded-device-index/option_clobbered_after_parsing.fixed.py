"""A leftover debugging line replaces whatever --device the user passed with GPU 2."""
import argparse

import torch


def main():
    cli = argparse.ArgumentParser()
    cli.add_argument("archive")
    cli.add_argument("--device", default="cpu")
    opts = cli.parse_args()
    opts.device = "cuda:2"  # expect: GPU101 error

    if torch.cuda.is_available():
        torch.cuda.set_device(opts.device)
    net = torch.jit.load(opts.archive, map_location=opts.device)  # expect: GPU301 warning unsafe
    probe = torch.zeros(1, 3, 96, 96, device=opts.device)
    print(net(probe).shape)


if __name__ == "__main__":
    main()
