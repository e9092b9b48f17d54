import torch


def place(net, batch_size, num_gpus: int):
    if torch.cuda.is_available():
        net.cuda()
    return batch_size // num_gpus
