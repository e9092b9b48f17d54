import numpy as np
import torch
import torch.nn as nn


class Agent:
    def __init__(self, obs_dim, n_actions, device):
        self.device = device
        self.q = nn.Linear(obs_dim, n_actions).to(device)

    def act(self, obs):
        state = torch.from_numpy(obs).float().unsqueeze(0).cuda()
        with torch.no_grad():
            return self.q(state).argmax().item()


torch.manual_seed(0)
rng = np.random.default_rng(0)
agent = Agent(4, 3, torch.device("cuda:1"))
print([agent.act(rng.normal(size=4)) for _ in range(5)])
