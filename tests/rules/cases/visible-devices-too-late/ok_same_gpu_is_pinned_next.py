import os

import torch

print(torch.cuda.is_available())


def work(net, gpu_id):
    os.environ["CUDA_VISIBLE_DEVICES"] = str(gpu_id)
    torch.cuda.set_device(gpu_id)
    return net.cuda()
