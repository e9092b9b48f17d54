"""The first round replaces the dummy before anything reads it."""

import torch


class Decoder(torch.nn.Module):
    def forward(self, memory: torch.Tensor):
        frames, first = torch.zeros(1), True
        while True:
            frame = memory.tanh()
            if first:
                frames, first = frame, False
            else:
                frames = torch.cat((frames, self.step(frame)))
            if len(frames) > 4:
                break
        return frames + memory
