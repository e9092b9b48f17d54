import argparse
import sys
import torch

cli = argparse.ArgumentParser()
cli.add_argument("--dry-run", action="store_true")
args = cli.parse_args()
def finish():
    print("done")
    sys.exit(0)
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
x = torch.ones(2, device=device)
weights = torch.tensor([1.0, 2.0])
print("weights", weights)
if args.dry_run:
    finish()
print(x * weights)
