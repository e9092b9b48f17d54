"""A warning: all work is on GPU 1 but GPU 0 stays current, so torch 1.10 opened a context there too."""
import torch
from torch import nn


def summarise(clips):
    reader = nn.GRU(input_size=40, hidden_size=96, batch_first=True)
    torch.cuda.set_device(1)
    reader.to("cuda:1")  # expect: GPU101 warning, GPU301 warning unsafe
    clips = clips.to("cuda:1")  # expect: GPU101 warning
    with torch.no_grad():
        _, last_state = reader(clips)
    return last_state[-1].cpu()
