import logging

import torch


def announce(name):
    device = torch.device(name)
    if device == "cuda":
        logging.info("on GPU %s", torch.cuda.current_device())
