import torch


def count(net, rows, gpu: int):
    scores = net.cuda(gpu)(rows.cuda(gpu))
    return scores.type(torch.cuda.LongTensor)  # expect: GPU103 warning
