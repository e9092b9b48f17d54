import lightning
import torch


def keep(net, path):
    torch.save(net.state_dict(), path)


def train(system, path):
    trainer = lightning.Trainer(accelerator="gpu")
    trainer.fit(system)
    keep(system.net, path)


def restore(net, path, device):
    net.load_state_dict(torch.load(path))
    return net.to(device)
