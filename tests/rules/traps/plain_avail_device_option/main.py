import argparse
import torch
import torch.nn as nn


def parse_args():
    p = argparse.ArgumentParser()
    p.add_argument("--device", default="cuda", choices=["cpu", "cuda"])
    p.add_argument("--batch-size", type=int, default=4)
    return p.parse_args()


def main(args):
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = nn.Conv1d(2, 2, 3).to(device)
    print(model(torch.randn(args.batch_size, 2, 8, device=device)).mean().item())


if __name__ == "__main__":
    main(parse_args())
