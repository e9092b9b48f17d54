"""The window has to be where the signal is."""

import torch


def augment(signal):
    noise = torch.rand(signal.shape, device=signal.device)
    return torch.stft(signal + noise, 512, window=torch.hann_window(512), return_complex=True)  # expect: GPU501 error safe
