"""The import-time query starts CUDA, so the mask applied later from the config is ignored."""
import os

import torch as th

CARD_NAME = th.cuda.get_device_name()


def serve(config, net):
    os.environ.update(CUDA_VISIBLE_DEVICES=config["cards"])  # expect: GPU401 error
    print(f"serving on {CARD_NAME}")
    return net.cuda().eval()
