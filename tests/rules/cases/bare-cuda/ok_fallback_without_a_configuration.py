"""With no `args` there is no device to obey."""

import torch


def detect(net, images, args=None):
    if args:
        return net(images.to(args.device))
    return net(images.cuda()), torch.ones(2).cuda()


def build(net, args):
    return net.to(args.device) if args else net.cuda()


class Detector:
    def place(self):
        self.net.to(self.args.device)

    def detect(self, images):
        args = self.args
        return images.to(args.device) if args else images.cuda()
