import torch


class Boxes:
    def __init__(self, corners, device):
        self.corners = torch.as_tensor(corners).to(device)

    def cpu(self):
        return Boxes(self.corners, "cpu")

    def numpy(self):
        return self.corners.numpy()
