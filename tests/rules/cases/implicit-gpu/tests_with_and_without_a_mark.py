"""A test that is skipped without a GPU may take one for granted."""
import unittest

import pytest
import torch


@pytest.mark.gpu
def test_sum():
    print(torch.ones(2).cuda().sum())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs one")
def test_mean():
    print(torch.ones(2).cuda().mean())


@unittest.skipUnless(torch.cuda.is_available(), "needs one")
class TestLayers(unittest.TestCase):
    def setUp(self):
        self.net = torch.nn.Linear(2, 2).cuda()


@pytest.mark.slow
def test_product():
    print(torch.ones(2).cuda().prod())  # expect: GPU103 warning
