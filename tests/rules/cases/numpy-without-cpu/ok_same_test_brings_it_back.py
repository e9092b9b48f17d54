import torch


def scale(array, gpu_id: int):
    rows = torch.from_numpy(array)
    if gpu_id >= 0:
        rows = rows.cuda(gpu_id)
    rows = rows * 2
    print(rows.shape)
    if gpu_id > -1:
        rows = rows.cpu()
    return rows.numpy()
