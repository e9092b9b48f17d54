import torch


class Feeder:
    def __init__(self, batches, gpu=-1):
        self.batches, self.gpu = iter(batches), gpu
        if gpu >= 0:
            self.stream = torch.cuda.Stream()

    def __next__(self):
        if not self.gpu >= 0:
            return next(self.batches)
        torch.cuda.current_stream().wait_stream(self.stream)
        return next(self.batches)

    def wait(self):
        if self.gpu < 0:
            return
        torch.cuda.current_stream().wait_stream(self.stream)


def train(net, batches, gpu=-1):
    device = torch.device("cpu" if gpu < 0 else f"cuda:{gpu}")
    net.to(device)
    for rows in Feeder(batches, gpu):
        net(rows)
