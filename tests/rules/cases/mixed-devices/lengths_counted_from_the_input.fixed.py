"""The lengths are wherever the tokens are."""

import torch
from torch.nn.utils.rnn import pack_padded_sequence


class Reader(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.nn.Embedding(9, 4)

    def forward(self, tokens, given):
        lengths = tokens.ne(0).long().sum(1)
        return pack_padded_sequence(self.table(tokens), lengths.cpu(), True, False)  # expect: GPU502 error unsafe
