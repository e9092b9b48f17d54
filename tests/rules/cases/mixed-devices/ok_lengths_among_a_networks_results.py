"""What a network returns beside its scores may be a list."""

import torch

from torch.nn.utils.rnn import pack_padded_sequence

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def step(decoder, words):
    scores, lengths = decoder(words.to(device))
    return pack_padded_sequence(scores, lengths)
