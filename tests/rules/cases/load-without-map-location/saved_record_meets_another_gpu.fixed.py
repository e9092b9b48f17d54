"""The weights are copied into place, but the saved record stays on the GPU that wrote it."""
import torch


def resume_and_compare(net, rows, path, gpu):
    torch.cuda.set_device(gpu)
    net.cuda()
    saved = torch.load(path, map_location="cpu")  # expect: GPU106 error unsafe
    net.load_state_dict(saved["weights"])
    error = net(rows.cuda()).square().mean()
    return bool(error < saved["lowest_error"])
