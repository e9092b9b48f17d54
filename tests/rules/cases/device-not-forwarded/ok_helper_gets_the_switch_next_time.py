import torch


def place(rows, use_gpu=False):
    if use_gpu:
        return rows.cuda()
    return rows


def prepare(array, use_gpu):
    array = place(array)
    return place(torch.from_numpy(array), use_gpu)
