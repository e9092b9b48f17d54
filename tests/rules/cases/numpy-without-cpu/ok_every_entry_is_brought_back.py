import torch


def act(names, device):
    actions = {}
    for name in names:
        actions[name] = torch.ones(4, device=device)
    for name, action in actions.items():
        actions[name] = action.cpu()
    return [actions[name].numpy() for name in names]
