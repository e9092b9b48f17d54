"""A trainer goes back to the weights that it saved itself."""

import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Trainer:
    def __init__(self, net):
        self.net = net.to(device)
        torch.save(self.net.state_dict(), "initial.pt")

    def reset_weights(self):
        self.net.load_state_dict(torch.load("initial.pt"))
