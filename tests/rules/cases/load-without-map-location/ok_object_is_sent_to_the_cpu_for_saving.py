import torch


class Sampler:
    def place(self, device):
        self.device = device
        self.net.to(device)

    def save(self, path):
        before = self.device
        self.place(torch.device("cpu"))
        torch.save(self, path)
        self.place(before)

    @classmethod
    def load(cls, path):
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        model = torch.load(path)
        model.net.to(device)
        return model
