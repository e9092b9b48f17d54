"""An agent configured with num_gpus 0 still takes a GPU whenever the machine has one."""
import torch
from torch import nn

DEFAULTS = {"num_gpus": 0, "observation_size": 12, "action_count": 4}


class Agent:
    def __init__(self, overrides):
        self.config = {**DEFAULTS, **overrides}
        self.device = torch.device("cuda" if torch.cuda.is_available() and self.config["num_gpus"] != 0 else "cpu")  # expect: GPU201 error safe
        self.net = nn.Linear(self.config["observation_size"], self.config["action_count"])
        self.net.to(self.device)

    def resources(self):
        return {"GPU": self.config["num_gpus"]}

    def act(self, observation):
        return self.net(torch.as_tensor(observation, device=self.device)).argmax().item()
