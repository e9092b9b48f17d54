import torch


def release(net, gpu: int):
    net.cuda(gpu)
    torch.cuda.empty_cache()
    torch.cuda.synchronize()
