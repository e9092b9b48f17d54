import torch


class Rollout(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = torch.nn.GRUCell(4, 4)

    def forward(self, actions: torch.Tensor, first: torch.Tensor):
        steps = actions.size(0) + 1
        states, means = [torch.empty(0)] * steps, [torch.zeros(4)] * steps
        states[0] = first
        for step in range(steps - 1):
            states[step + 1] = self.cell(actions[step], states[step])
            means[step + 1] = states[step + 1].tanh()
            actions = actions + means[step + 1]
        return actions
