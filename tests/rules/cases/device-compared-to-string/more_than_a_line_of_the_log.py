import logging

import torch


def settle(name):
    device = torch.device(name)
    if device == "cuda":  # expect: GPU203 error unsafe
        logging.info("waiting")
        torch.cuda.synchronize(device)
