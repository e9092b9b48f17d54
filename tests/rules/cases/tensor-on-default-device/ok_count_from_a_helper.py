import torch


def count_nodes(edges):
    return edges.max() + 1 if torch.jit.is_tracing() else int(edges.max()) + 1


class Loops(torch.nn.Module):
    def forward(self, edges: torch.Tensor):
        nodes = count_nodes(edges)
        return torch.arange(nodes) * (nodes + 1)
