import os
import subprocess

import torch


def launch(count):
    subprocess.run(["torchrun", "--nproc_per_node", str(count), __file__], check=True)


def pin():
    torch.cuda.set_device(int(os.environ["RANK"]))
