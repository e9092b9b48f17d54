"""Each rank reads back what it saved from its own GPU."""

import os

import torch


def resume(net, folder):
    local_rank = int(os.environ["LOCAL_RANK"])
    torch.cuda.set_device(local_rank)
    net.to(local_rank)
    net.load_state_dict(torch.load(f"{folder}/model_{local_rank}.pt"))
