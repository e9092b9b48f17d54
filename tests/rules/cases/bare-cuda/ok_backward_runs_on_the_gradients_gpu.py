import torch


class Spread(torch.autograd.Function):
    @staticmethod
    def backward(ctx, upstream):
        share = torch.ones(4)
        if upstream.is_cuda:
            share = share.cuda()
        return share * upstream
