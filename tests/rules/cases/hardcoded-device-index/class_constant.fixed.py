"""A class constant is no setting."""
import torch



class Embedder:
    DEVICE = "cuda" if torch.cuda.is_available() else "cpu"  # expect: GPU101 warning unsafe

    def __init__(self, net):
        self.net = net.to(self.DEVICE)

    def __call__(self, ids):
        return self.net(ids.to(self.DEVICE)).cpu()
