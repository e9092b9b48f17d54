"""The running total is a CPU vector, so adding the first GPU batch's errors raises."""
import torch


@torch.no_grad()
def error_by_column(net, loader, columns, device):
    net.to(device).eval()
    total = torch.zeros(columns)  # expect: GPU501 error safe
    seen = 0
    for rows, wanted in loader:
        gap = net(rows.to(device)) - wanted.to(device)
        total = total.to(device)
        total += gap.abs().sum(0)
        seen += len(rows)
    return (total / seen).tolist()
