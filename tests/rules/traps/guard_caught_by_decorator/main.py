import functools
import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
def optional(f):
    @functools.wraps(f)
    def wrapped(*a):
        try:
            return f(*a)
        except Exception:
            print("skipped", f.__name__)
    return wrapped
@optional
def profile(net):
    net(torch.ones(1, 2, device=device))
    torch.cuda.synchronize()
    print("profiled")
profile(nn.Linear(2, 2).to(device))
