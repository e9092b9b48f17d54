import torch


def with_prefix(net, sentences, device):
    net.to(device)
    vectors = torch.as_tensor(net.encode(sentences))
    return torch.cat([torch.zeros(len(sentences), 1), vectors], dim=1)
