import torch


def embed(rows, gather_on_cpu=False):
    place = torch.device("cpu") if gather_on_cpu else torch.device("cuda")  # expect: GPU103 warning
    return torch.zeros(len(rows), 4, device=place)


def evaluate(rows, score, kept_at):
    table = embed(rows, gather_on_cpu=(kept_at == torch.device("cpu")))
    order = torch.randperm(len(table), device=table.device)
    return score(table[order], eval_device=torch.cuda.current_device())
