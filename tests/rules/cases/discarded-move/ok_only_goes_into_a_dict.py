import torch


def detect(net, pixels, device):
    image = torch.tensor(pixels, dtype=torch.float32)
    image.to(device)
    return net([{"image": image, "width": 640}])


def restore(state, name, size, device):
    gathered = torch.zeros(size)
    gathered.to(device)
    state[name] = gathered.reshape(-1, 2)
