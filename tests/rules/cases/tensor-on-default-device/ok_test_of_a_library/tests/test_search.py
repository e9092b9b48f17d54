"""The test gives the library no GPU."""

import torch
from search import Search


def test_scores():
    search = Search()
    search.start("cpu")
    assert (search.scores + torch.ones(4)).sum() == 4
