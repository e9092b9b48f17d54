"""There is no state yet, or the weights are in place, or the state is moved too."""
import torch


def only_built(device):
    net = torch.nn.Linear(4, 2)
    adam = torch.optim.Adam(net.parameters())
    return net.to(device), adam


def stateless(saved, device):
    net = torch.nn.Linear(4, 2)
    sgd = torch.optim.SGD(net.parameters(), lr=0.1)
    sgd.load_state_dict(saved)
    return net.to(device), sgd


def moved_twice(saved, device):
    net = torch.nn.Linear(4, 2).to(device)
    adam = torch.optim.Adam(net.parameters())
    adam.load_state_dict(saved)
    return net.to(device), adam


def another_model(saved, device):
    net, teacher = torch.nn.Linear(4, 2, device=device), torch.nn.Linear(4, 2)
    adam = torch.optim.Adam(net.parameters())
    adam.load_state_dict(saved)
    return teacher.to(device), net.to(device), adam


def by_hand(saved, device):
    net = torch.nn.Linear(4, 2)
    adam = torch.optim.Adam(net.parameters())
    adam.load_state_dict(saved)
    net.to(device)
    for state in adam.state.values():
        for key, value in state.items():
            state[key] = value.to(device)


def loaded_again(saved, device):
    net = torch.nn.Linear(4, 2)
    adam = torch.optim.Adam(net.parameters())
    adam.load_state_dict(saved)
    net.to(device)
    adam.load_state_dict(adam.state_dict())


class Coach:
    def __init__(self, build, device):
        self.net, self.device = build(), device

    def place(self):
        self.net.to(self.device)

    def fit(self, saved):
        self.place()
        self.train(saved)

    def train(self, saved):
        adam = torch.optim.Adam(self.net.parameters())
        adam.load_state_dict(saved)
        self.place()
