"""--gpu-id is printed but never applied, so the job silently runs on GPU 0."""
import argparse

import torch


def main():
    cli = argparse.ArgumentParser()
    cli.add_argument("--gpu-id", type=int, required=True)
    opts = cli.parse_args()
    print(f"stress test on GPU {opts.gpu_id}")

    where = torch.device("cuda", opts.gpu_id)  # expect: GPU102 error unsafe
    block = torch.randn(4096, 4096, device=where)
    for _ in range(100):
        block = (block @ block).tanh()
    print(block.mean().item())


if __name__ == "__main__":
    main()
