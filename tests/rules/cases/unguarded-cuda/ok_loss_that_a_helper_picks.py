import torch


def prepare(net, make_loss, use_gpu: bool):
    if use_gpu:
        net.cuda()
    criterion = make_loss()
    return criterion.cuda()  # expect: GPU103 warning
