"""precision.py froze the visible GPUs on import, so the mask is ignored and GPU 0 is used."""
import os
import sys

import precision
import torch


def main(card):
    os.environ["CUDA_VISIBLE_DEVICES"] = card  # expect: GPU401 error
    net = precision.cast(torch.nn.Linear(512, 512)).cuda()
    print(net.weight.dtype)


if __name__ == "__main__":
    main(sys.argv[1])
