"""The lengths of a CTC loss may be on the CPU, and the other loss is never given any."""

import torch
from torch import nn


class Reader(nn.Module):
    def __init__(self, aligned):
        super().__init__()
        self.aligned = aligned
        self.head = nn.Linear(8, 30)
        if not aligned:
            self.loss = nn.CTCLoss()
        else:
            self.loss = nn.CrossEntropyLoss()

    def forward(self, frames, letters, letter_counts):
        scores = self.head(frames).log_softmax(2)
        if self.aligned:
            return self.loss(scores.flatten(0, 1), letters.flatten())
        frame_counts = torch.IntTensor([scores.size(0)] * scores.size(1))
        return self.loss(scores, letters, frame_counts, letter_counts)
