"""The launcher picks the function that pins by its name."""

from torch import nn

import launchers


def main(kind, local_rank, net):
    getattr(launchers, f"init_dist_{kind}")(local_rank)
    net.cuda()
    return nn.parallel.DistributedDataParallel(net, device_ids=[local_rank])
