import torch


def threshold(layer, scores, share, gpu: int):
    layer.cuda(gpu)
    return torch.sort(scores.flatten().cuda())[0][share].cpu()  # expect: GPU103 warning
