"""The wrapper follows its model's device for the probes but forces its own steps onto CUDA."""
import torch


class SensitivityScan:
    def __init__(self, model, points=5):
        self.model = model
        self.nudges = torch.linspace(-0.1, 0.1, points).to(torch.device("cuda"))  # expect: GPU102 error unsafe

    @torch.no_grad()
    def around(self, probe):
        probe = probe.to(next(self.model.parameters()).device)
        return self.model(probe + self.nudges.unsqueeze(1))
