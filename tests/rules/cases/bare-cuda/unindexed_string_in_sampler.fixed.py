"""The noise is made on the current GPU, not on self.device, and the two are then added."""
import torch


class Denoiser:
    def __init__(self, net, device):
        self.device = torch.device(device)
        self.net = net.to(self.device)

    @torch.no_grad()
    def refine(self, picture, rounds=10):
        picture = picture.to(self.device)
        for done in range(rounds):
            grain = torch.randn(picture.shape, device=self.device)  # expect: GPU102 error safe
            picture = self.net(picture + grain / (done + 1))
        return picture
