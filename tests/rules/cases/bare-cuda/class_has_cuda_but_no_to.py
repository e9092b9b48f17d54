"""`Batch` has no `to` method that a fix could call."""


class Batch:
    def __init__(self, x):
        self.x = x

    def cuda(self):
        return Batch(self.x.cuda())


def f(net, x, device):
    net.to(device)
    b = Batch(x).cuda()  # expect: GPU102 error
    return net(b.x)
