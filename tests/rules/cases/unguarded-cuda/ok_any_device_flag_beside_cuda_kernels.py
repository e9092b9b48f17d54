import argparse

import flash_attn
import torch

parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cuda:0")
args = parser.parse_args()
torch.cuda.set_device(args.device)
rows = torch.ones(1, 4, 2, 8, device=args.device)
flash_attn.flash_attn_func(rows, rows, rows)
torch.cuda.synchronize()
