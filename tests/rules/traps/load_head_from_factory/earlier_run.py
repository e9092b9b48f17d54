import torch

torch.save({"head.keys": torch.ones(3, 2).cuda()}, "checkpoint.pt")
