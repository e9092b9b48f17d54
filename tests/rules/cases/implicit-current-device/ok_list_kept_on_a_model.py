"""Nothing shows that the user chooses what a model keeps."""

import torch


def warm_up(model, ids):
    ids = ids.to(device=model.gpus[0])
    torch.cuda.synchronize()
    return model(ids)
