import numpy as np
import torch
import torch.nn as nn


class Classifier:
    def __init__(self):
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.model = nn.Linear(4, 3).to(self.device)

    def predict(self, features):
        x = torch.from_numpy(features).float()
        with torch.no_grad():
            logits = self.model(x)
        return logits.argmax(1).cpu().numpy()


torch.manual_seed(0)
print(Classifier().predict(np.random.RandomState(0).rand(5, 4)))
