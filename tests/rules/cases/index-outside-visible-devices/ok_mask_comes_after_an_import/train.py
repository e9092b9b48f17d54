"""The mask has no effect, so the numbers stay as they were."""

import os
import torch
import agent


def main(args):
    os.environ["CUDA_VISIBLE_DEVICES"] = str(args.gpu_id)  # noqa: GPU401
    return agent.Agent().to(f"cuda:{args.gpu_id}")
