import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Generator:
    def __init__(self, load, ready=None):
        self.model, self.tokenizer = self.prepare(load, ready)

    def prepare(self, load, model):
        if model is None:
            model = load.network()
        else:
            model.to(device)  # expect: GPU103 warning unsafe
        return model, load.tokenizer()

    def generate(self, text):
        return self.model.generate(self.tokenizer(text).to(self.model.device))
