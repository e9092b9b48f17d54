"""The statistics are GPU 0's, so a run on cfg.gpu 1 reports a peak of zero."""
from torch import cuda


def peak_mebibytes(cfg, net, rows):
    net.cuda(cfg.gpu)
    rows = rows.cuda(cfg.gpu)
    cuda.reset_peak_memory_stats(cfg.gpu)  # expect: GPU304 error unsafe
    net(rows).sum().backward()
    return cuda.max_memory_allocated(cfg.gpu) / 2**20  # expect: GPU304 error unsafe
