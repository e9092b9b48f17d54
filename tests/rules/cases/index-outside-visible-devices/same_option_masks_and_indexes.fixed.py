"""After masking, the one visible GPU is number 0, so any --gpu above 0 is an invalid ordinal."""
import argparse
import os

import torch


def main():
    cli = argparse.ArgumentParser()
    cli.add_argument("--gpu", type=int, default=0)
    opts = cli.parse_args()
    os.environ["CUDA_VISIBLE_DEVICES"] = str(opts.gpu)
    torch.cuda.set_device(0)  # expect: GPU402 error safe
    print(torch.rand(8, device="cuda").sum().item())


if __name__ == "__main__":
    main()
