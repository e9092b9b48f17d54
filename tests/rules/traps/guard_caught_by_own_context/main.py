import contextlib
import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
@contextlib.contextmanager
def best_effort(what):
    try:
        yield
    except Exception:
        print("skipped", what)
net = nn.Linear(2, 2).to(device)
with best_effort("profile"):
    torch.cuda.reset_peak_memory_stats()
    net(torch.ones(1, 2, device=device))
    print("profiled")
