"""Every program that uses the trainer has masked while reading its settings."""

from settings import configs


class Trainer:
    def step(self, rows, labels):
        return rows.to(configs["device"]) + labels.cuda()
