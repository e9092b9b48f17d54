"""The pair reaches the LSTM through a variable."""

import torch
import torch.nn as nn


class Tagger(nn.Module):
    def __init__(self, vocab, hid):
        super().__init__()
        self.hid = hid
        self.emb = nn.Embedding(vocab, hid)
        self.lstm = nn.LSTM(hid, hid, batch_first=True)

    def init_hidden(self, n):
        return (torch.zeros(1, n, self.hid), torch.zeros(1, n, self.hid))  # expect: GPU501 error unsafe, GPU501 error unsafe

    def forward(self, words):
        state = self.init_hidden(len(words))
        out, state = self.lstm(self.emb(words), state)
        return out
