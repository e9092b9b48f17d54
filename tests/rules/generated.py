"""Small runnable programs that mix a way to choose a device with ways to obey or ignore it."""

import textwrap
from dataclasses import dataclass

from hypothesis import strategies as st

from devlint.runtime.scenario import Scenario


@dataclass(frozen=True)
class Choice:
    lines: str
    """They bind `device`."""
    scenarios: tuple[Scenario, ...]
    """All that the program offers, each with the device that its user then expects."""
    is_per_rank: bool = False


def _flag(declaration: str, device: str) -> str:
    return (
        f"parser = argparse.ArgumentParser()\nparser.add_argument({declaration})\n"
        f"args = parser.parse_args()\ndevice = {device}"
    )


def _ranks(index: str) -> Choice:
    return Choice(
        f'dist.init_process_group("nccl")\nindex = {index}\ndevice = torch.device("cuda", index)',
        (
            Scenario(gpus=1, ranks=1, expect="local-rank"),
            Scenario(gpus=2, ranks=2, expect="local-rank"),
            Scenario(gpus=1, ranks=1, nodes=2, expect="local-rank"),
        ),
        is_per_rank=True,
    )


_FIRST = Scenario(gpus=2, expect="cuda:0")
_NO_GPU = Scenario(gpus=0, expect="cpu")
_AUTO = 'torch.device("cuda" if torch.cuda.is_available() else "cpu")'
CHOICES = (
    Choice(
        _flag('"--device", default="cuda:0"', "torch.device(args.device)"),
        (
            _FIRST,
            Scenario(gpus=2, expect="cuda:1", arguments=("--device", "cuda:1")),
            Scenario(gpus=1, expect="cpu", arguments=("--device", "cpu")),
            Scenario(gpus=0, expect="cpu", arguments=("--device", "cpu")),
        ),
    ),
    Choice(
        _flag('"--gpu", type=int, default=0', 'torch.device(f"cuda:{args.gpu}")'),
        (_FIRST, Scenario(gpus=2, expect="cuda:1", arguments=("--gpu", "1"))),
    ),
    Choice(f"device = {_AUTO}", (_FIRST, _NO_GPU)),
    Choice(
        _flag('"--no-cuda", action="store_true"', _AUTO),
        (_FIRST, _NO_GPU, Scenario(gpus=1, expect="cpu", arguments=("--no-cuda",))),
    ),
    _ranks('int(os.environ["LOCAL_RANK"])'),
    _ranks("dist.get_rank()"),
)

# Each binds NAME to VALUE, somewhere. Most are right, so that many programs have just one fault.
_OBEYS = "NAME = VALUE.to(device)"
MOVES = (
    *[_OBEYS] * 6,
    "NAME = VALUE",
    "NAME = VALUE.cuda()",
    'NAME = VALUE.to("cuda")',
    'NAME = VALUE.to("cuda:0")',
    "NAME = VALUE\nNAME.to(device)",
    'NAME = VALUE\nif device.type == "cuda":\n    NAME = NAME.cuda()',
    "NAME = VALUE\nif torch.cuda.is_available():\n    NAME = NAME.cuda()",
)
EXTRAS = ("torch.ones(2)", "torch.randn(2)", "torch.tensor(2.0)", "torch.arange(2)")
USES = (
    "out = out * extra",
    "out = torch.cat([out.flatten(), extra.flatten().float()])",
    "out = out + extra.sum().item()",
    "out = out.cpu() * extra.cpu()",
    'if device.type == "cpu":\n    out = out * extra',
)
ENDINGS = (
    "",
    "torch.cuda.synchronize()",
    'if device.type == "cuda":\n    torch.cuda.synchronize()',
    'if device.type == "cuda":\n    torch.cuda.synchronize(device)',
    "out = out.detach().numpy()",
    "out = out.detach().cpu().numpy()",
)
_PIN = 'if device.type == "cuda" and device.index is not None:\n    torch.cuda.set_device(device)'
_IMPORTS = "import argparse\nimport os\n\nimport torch\nimport torch.distributed as dist\n"


def _block(header: str, *parts: str) -> str:
    return f"{header}\n" + textwrap.indent("\n".join(filter(None, parts)), "    ") + "\n"


@dataclass(frozen=True, repr=False)
class Generated:
    source: str
    scenarios: tuple[Scenario, ...]

    def __repr__(self) -> str:
        return f"\n{self.source}"


@st.composite
def programs(draw: st.DrawFn) -> Generated:
    def pick(*options):
        return draw(st.sampled_from(options))

    def placed(name: str, value: str) -> str:
        return pick(*MOVES).replace("NAME", name).replace("VALUE", value)

    choice = pick(*CHOICES)
    pin = "torch.cuda.set_device(device)" if choice.is_per_rank else _PIN
    when = pick("never", "never", "first", "late")
    start = [
        choice.lines,
        pin * (when == "first"),
        "torch.manual_seed(0)",
        placed("model", "torch.nn.Linear(4, 2)"),
        pin * (when == "late"),
    ]
    work = [
        placed("batch", "torch.randn(3, 4)"),
        placed("extra", pick(*EXTRAS)),
        "out = model(batch)",
        pick(*USES),
        pick(*ENDINGS),
        'print(f"{out.sum().item():.4f}")',
        "dist.barrier()\ndist.destroy_process_group()" * choice.is_per_rank,
    ]
    body = pick(
        "\n".join(filter(None, [*start, *work])) + "\n",
        _block("def main():", *start, *work) + "main()\n",
        _block("def step(model, device):", *work)
        + _block('if __name__ == "__main__":', *start, "step(model, device)"),
    )
    return Generated(_IMPORTS + body, choice.scenarios)
