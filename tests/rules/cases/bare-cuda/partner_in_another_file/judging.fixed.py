import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def judge_with(net, pictures):
    return net(pictures.to(device)).item()  # expect: GPU103 warning unsafe
