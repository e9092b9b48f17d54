"""A registry builds the class, so no import leads to it."""

import torch

from registry import register


@register("method")
class Method:
    def __init__(self, args):
        self.prior = torch.ones(3).to(args.gpu)

    def step(self, rows):
        return rows.cuda() * self.prior  # expect: GPU103 warning
