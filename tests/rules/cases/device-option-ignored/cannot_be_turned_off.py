"""No value of these switches turns them off."""
import argparse
import os

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--cuda", type=bool, default=True)  # expect: GPU205 error
parser.add_argument("--use_gpu", default="true")  # expect: GPU205 error
parser.add_argument("--enable-gpu", default=True)  # expect: GPU205 error
parser.add_argument("--with-cuda", action="store_true", default=True)  # expect: GPU205 error
args = parser.parse_args()
allowed = os.environ.get("USE_CUDA", "false")  # expect: GPU205 error
wanted = args.cuda and args.use_gpu and args.enable_gpu and args.with_cuda
print(torch.ones(1, device="cuda" if allowed and wanted else "cpu"))
