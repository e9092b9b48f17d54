"""With use_cuda off, the class weights are still sent to a GPU and the run fails."""
import torch
from torch import nn


def weighted_loss(settings, net, rows, answers):
    accelerate = settings["use_cuda"] and torch.cuda.is_available()
    if accelerate:
        net.cuda()
        rows, answers = rows.cuda(), answers.cuda()
    balance = torch.tensor(settings["class_balance"]).to(answers.device)  # expect: GPU104 error safe
    return nn.functional.cross_entropy(net(rows), answers, weight=balance)
