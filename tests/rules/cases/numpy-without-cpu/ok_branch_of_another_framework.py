"""The network is moved only for torch, and converted only for the other."""


class Pipeline:
    def __init__(self, framework, model, device):
        self.framework = framework
        if self.framework == "pt":
            model = model.to(device)
        self.model = model

    def predict(self, rows):
        if self.framework == "tf":
            return self.model(rows).numpy()
        return self.model(rows).cpu().numpy()
