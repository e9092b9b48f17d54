import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def prepare(net, make_loss, use_gpu: bool):
    if use_gpu:
        net.to(device)
    criterion = make_loss()
    return criterion.to(device)  # expect: GPU103 warning unsafe
