"""State is loaded, built, or made by a step, and then the weights move."""
import torch


def built(device):
    net = torch.nn.Linear(4, 2)
    adagrad = torch.optim.Adagrad(net.parameters())  # expect: GPU508 error unsafe
    net = net.to(device)
    return net, adagrad


def stepped(rows, device):
    net = torch.nn.Linear(4, 2)
    adam = torch.optim.Adam([{"params": [p for p in net.parameters() if p.requires_grad]}])
    net(torch.ones(4)).sum().backward()
    adam.step()  # expect: GPU508 error unsafe
    net.to(device)
    net(rows.to(device)).sum().backward()
    adam.step()


def given(model, optimizer, saved, device):
    model.load_state_dict(saved["model"])
    optimizer.load_state_dict(saved["optimizer"])  # expect: GPU508 error unsafe
    model.to(device)


class Coach:
    def __init__(self, saved, device):
        self.net = torch.nn.Linear(4, 2)
        self.adam = torch.optim.AdamW(self.net.parameters())
        if saved:
            self.resume(saved)  # expect: GPU508 error
        self.net = torch.nn.DataParallel(self.net).to(device)

    def resume(self, saved):
        self.adam.load_state_dict(saved)
