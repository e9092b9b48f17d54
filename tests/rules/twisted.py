"""Small runnable programs in which a fault is beside something that a careless fix would break."""

import random
import textwrap

from devlint.runtime.scenario import Scenario

from .generated import Generated

_AUTO = 'torch.device("cuda" if torch.cuda.is_available() else "cpu")'
_HOSTS = (Scenario(gpus=0), Scenario(gpus=1), Scenario(gpus=2))


def _with_flag(declaration, device):
    return (
        f"parser = argparse.ArgumentParser()\nparser.add_argument({declaration})\n"
        f"args = parser.parse_args()\ndevice = {device}"
    )


# None of these runs asks for a device that it does not get, so no fix may change them.
CHOICES = (
    (f"device = {_AUTO}", _HOSTS),
    (_with_flag('"--cuda", action="store_true"', _AUTO), _HOSTS),
    (_with_flag('"--no-cuda", type=bool, default=False', _AUTO),
     (Scenario(gpus=1, arguments=("--no-cuda", "False")),)),
    (_with_flag('"--num-gpus", type=int, default=0, help="0 takes all"', _AUTO), _HOSTS[:2]),
    (_with_flag('"--device", default="cuda:0"', "torch.device(args.device)"), _HOSTS[1:]),
)  # fmt: skip

# What the constructor adds, and the body of `forward(self, x, extra: bool)`.
NETWORKS = (
    ("", "return self.fc(x)"),
    ("self.shift = torch.full((4,), 0.485)", "return self.fc(x - self.shift if extra else x)"),
    ("self.shift = torch.full((4,), 0.485)", "return self.fc(x - self.shift)"),
    ("gain = nn.Parameter(torch.ones(4)).to(device)\nself.gain = gain", "return self.fc(x)"),
    ("", "return self.fc(torch.ones(3, 4))"),
    ("", "ones = torch.ones(3, 4)\nif extra:\n    return self.fc(ones)\nreturn self.fc(x)"),
    ("", "noise = torch.randn(4)\nif extra:\n    x = x + noise\nreturn self.fc(x)"),
    ("", "mask = torch.ones(4)\nif not extra:\n    return mask\nreturn self.fc(x * mask)"),
    ("", "return self.fc(x + torch.arange(4))"),
    ("", "return self.fc(x.cuda())"),
)
# Each has `net` on `device`, and may change where its input `x` has to be.
USES = (
    "",
    "net, x = net.to(torch.bfloat16), x.to(torch.bfloat16)",
    "net = torch.jit.script(net)",
    'if device.type == "cuda":\n    net = nn.DataParallel(net)',
    "net, x = torch.ao.quantization.quantize_dynamic(net.cpu(), {nn.Linear}), x.cpu()",
    "weights = Net().state_dict()\nnet = Net().to_empty(device=device)\n"
    "net.load_state_dict(weights)",
    "park(net)\nx = torch.ones(3, 4)",
    'torch.save({"net": net.state_dict(), "best": x.sum()}, "saved.pt")\n'
    'saved = torch.load("saved.pt")\nnet.load_state_dict(saved["net"])\nprint(saved["best"])',
)
ASIDES = (
    "",
    'rows = 256 if device == "cuda" else 8\nprint(rows)',
    'print("on" if torch.cuda.is_available else "off")',
    'print(getattr(net, "shift", torch.ones(1)).float().numpy())',
    "total = torch.zeros(4)\nfor _ in range(int(len(x) > 9)):\n    total += x.sum(0)\nprint(total)",
    'try:\n    print((x + torch.ones(4)).shape)\nexcept RuntimeError:\n    print("apart")',
    'print("work", len(x) > 9 and torch.cuda.get_device_name(0))',
)
_PROGRAM = """\
import argparse

import torch
from torch import nn

{choice}


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
{state}

    def forward(self, x, extra: bool):
{forward}


def park(module):
    module.cpu()


torch.manual_seed(0)
net = Net().to(device)
x = torch.ones(3, 4, device=device)
{use}
{aside}
out = net(x, {extra})
print(out.device, out.dtype, out.float().sum().item(), torch.rand(1).item())
print(list(net.state_dict()), [name for name, _ in net.named_buffers()])
"""


def twisted_programs(count, seed=0):
    pick = random.Random(seed).choice
    for _ in range(count):
        (choice, scenarios), (state, forward) = pick(CHOICES), pick(NETWORKS)
        source = _PROGRAM.format(
            choice=choice,
            state=textwrap.indent(state, " " * 8),
            forward=textwrap.indent(forward, " " * 8),
            use=pick(USES),
            aside=pick(ASIDES),
            extra=pick((True, False)),
        )
        yield Generated(source, scenarios)
