"""The only caller has just trained and saved."""

import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Trainer:
    def __init__(self, net):
        self.net = net.to(device)

    def fit(self, path):
        torch.save(self.net.state_dict(), path)

    def predict(self, path):
        self.net.load_state_dict(torch.load(path))


def main(net, path):
    trainer = Trainer(net)
    trainer.fit(path)
    trainer.predict(path)
