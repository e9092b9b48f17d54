BUGGY = """\
import torch


def predict(model, batch, device):
    model.to(device)
    return "é😀", model(batch.cuda())
"""
MENDED = BUGGY.replace("batch.cuda()", "batch.to(device)")

HELPER = """\
import torch


def ones():
    return "é😀", torch.ones(3)
"""
MENDED_HELPER = HELPER.replace("ones(3)", 'ones(3, device="cuda")')
IMPORTER = """\
import torch

from helper import ones

if torch.cuda.is_available():
    total = torch.zeros(3, device="cuda") + ones()[1]
"""
