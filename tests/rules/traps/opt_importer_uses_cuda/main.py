import torch

from common import net
print(net(torch.ones(1, 2).cuda()).shape)
