"""The constructor keeps use_cuda to itself, so the network stays on the CPU and inputs leave it."""
import torch


class BirdSpotter:
    def __init__(self, species, use_cuda=False):
        self.use_cuda = use_cuda
        self.net = self.assemble(species, use_cuda=use_cuda)  # expect: GPU105 error unsafe

    def assemble(self, species, use_cuda=False):
        net = torch.nn.Linear(16, species)
        if use_cuda:
            net.cuda()
        return net.eval()

    def identify(self, chirp):
        if self.use_cuda:
            chirp = chirp.cuda()
        return self.net(chirp).argmax().item()
