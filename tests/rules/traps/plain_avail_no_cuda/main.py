import argparse
import torch
import torch.nn as nn


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--no-cuda", action="store_true", help="disables CUDA training")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    use_cuda = torch.cuda.is_available()
    device = torch.device("cuda" if use_cuda else "cpu")
    model = nn.Linear(4, 2).to(device)
    print(model(torch.randn(3, 4).to(device)).sum().item())


if __name__ == "__main__":
    main()
