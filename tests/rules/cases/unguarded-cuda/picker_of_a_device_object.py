import torch


def pick():
    device = torch.device("cuda") if torch.cuda.is_available() else torch.device("cpu")
    print(device, torch.cuda.get_device_name())  # expect: GPU104 error safe
    return device
