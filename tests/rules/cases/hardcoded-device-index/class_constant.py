"""A class constant is no setting."""


class Embedder:
    DEVICE = "cuda:0"  # expect: GPU101 warning unsafe

    def __init__(self, net):
        self.net = net.to(self.DEVICE)

    def __call__(self, ids):
        return self.net(ids.to(self.DEVICE)).cpu()
