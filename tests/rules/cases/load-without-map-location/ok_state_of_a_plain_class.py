import torch


class Words:
    def load_state_dict(self, state):
        self.counts = state["counts"]


def restore(net, path, device):
    words = Words()
    words.load_state_dict(torch.load(path))
    return net.to(device), words
