"""The text is parsed, the index becomes a mask, and the old flag says that it is unused."""
import argparse
import os

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--use-cuda", default="true")
parser.add_argument("--gpu", default="0")
parser.add_argument("--n-gpu", type=int, default=1)
parser.add_argument("--device", help="unused; kept for old scripts")
args = parser.parse_args()
os.environ["CUDA_VISIBLE_DEVICES"] = args.gpu


def main():
    wanted = args.use_cuda.lower() == "true" and os.getenv("USE_CUDA", "1") == "1"
    for _ in range(args.n_gpu):
        print(torch.ones(1, device="cuda" if wanted else "cpu"))


if __name__ == "__main__":
    main()
