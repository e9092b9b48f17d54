import torch


def peak_memory(net, rows, config):
    device = config.machine.device_type
    net.to(device)(rows.to(device))
    return torch.cuda.max_memory_allocated()
