"""What a helper named for networks is given may be one."""


def train_net(number, net):
    return net


def train_all(loader, nets, device):
    for number, net in nets.items():
        net.to(device)
        train_net(number, net, device)
