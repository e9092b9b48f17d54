import unittest
import torch
import torch.nn as nn
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
class TestMove(unittest.TestCase):
    device = "cpu"
    def test_cuda(self):
        net = nn.Linear(2, 2).to(self.device)
        net.cuda()
        self.assertTrue(net.weight.is_cuda)
    def test_mixing_raises(self):
        with self.assertRaises(RuntimeError):
            torch.ones(2).cuda() + torch.ones(2)
    def test_numpy_raises(self):
        with self.assertRaises(TypeError):
            torch.ones(2, device="cuda").numpy()
    def test_second(self):
        self.assertEqual(torch.ones(1).to("cuda:1").device.index, 1)
r = unittest.main(exit=False).result
print(r.wasSuccessful())
