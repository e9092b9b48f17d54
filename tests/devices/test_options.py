"""Each library's way to declare an option is decoded to the same facts."""

import argparse

import pytest

from devlint import lint_source
from devlint.devices.options import declared_default, fields, flags, option_reads
from devlint.ir.terms import Call
from devlint.project.names import definition_of
from tests.devices.reading import module_of


def told(option):
    default = option.default.text if option.default else "-"
    words = [option.label, option.meaning.name, option.type or "-", default]
    words += ["optional"] * option.optional + [choice.text for choice in option.choices]
    return " ".join(words)


ARGPARSE = "import argparse\np = argparse.ArgumentParser()\n"
ABSL = "from absl import flags\n"
TYPER = "import typer\nfrom typing import Annotated\napp = typer.Typer()\n"
DATACLASS = "from dataclasses import dataclass, field\n@dataclass\nclass Args:\n"
FLAGS = [
    (ARGPARSE + "p.add_argument('-g', '--gpu', type=int)", "--gpu INDEX int - optional"),
    (ARGPARSE + "p.add_argument('--gpu', type=int, nargs='?', default=0)", "--gpu INDEX int 0"),
    (ARGPARSE + "p.add_argument('--gpu', action='append')", "--gpu LIST list - optional"),
    (ARGPARSE + "p.add_argument('--no-cuda', action='store_true')", "--no-cuda USE_CPU bool -"),
    (ARGPARSE + "p.add_argument('--no-cuda', action='store_false')", "--no-cuda UNCLEAR bool -"),
    (
        ARGPARSE + "p.add_argument('--on', dest='device', choices=['cpu'], required=True)",
        "--on DEVICE - - 'cpu'",
    ),
    (
        ARGPARSE + "p.add_argument('--gpu', type=int)\np.set_defaults(gpu=1)",
        "--gpu INDEX int 1",
    ),
    (ABSL + "flags.DEFINE_integer('gpu', 0, 'Which.')", "--gpu INDEX int 0"),
    (ABSL + "flags.DEFINE_bool(name='gpu', default=True, help='')", "--gpu USE_GPU bool True"),
    (ABSL + "flags.DEFINE_string('device', None, '')", "--device DEVICE str None optional"),
    (
        ABSL + "flags.DEFINE_enum('device', 'cpu', ['cpu', 'cuda'], '')",
        "--device DEVICE str 'cpu' 'cpu' 'cuda'",
    ),
    (
        "import click\n@click.option('--cuda/--no-cuda', default=True)\ndef main(cuda): ...",
        "--cuda USE_GPU bool True",
    ),
    (
        "import click\n@click.option('--on', 'device', type=click.Choice(['cpu']), default='cpu')\n"
        "def main(device): ...",
        "--on DEVICE str 'cpu' 'cpu'",
    ),
    (
        "from click import option\n@option('--gpu', type=int, multiple=True, default=[0])\n"
        "def main(gpu): ...",
        "--gpu LIST list [0]",
    ),
    (TYPER + "def main(gpu: int = typer.Option(0, '-g', '--card')): ...", "--card INDEX int 0"),
    (TYPER + "def main(device: str = typer.Argument(...)): ...", "device DEVICE str -"),
    (
        TYPER + "def main(use_gpu: Annotated[bool, typer.Option('--gpu/--cpu')] = True): ...",
        "--gpu USE_GPU bool True",
    ),
    (
        TYPER + "Gpu = Annotated[int | None, typer.Option()]\ndef main(gpu_id: Gpu = None): ...",
        "--gpu-id INDEX int None optional",
    ),
    (
        TYPER + "@app.command()\ndef main(no_cuda: bool = False): ...",
        "--no-cuda USE_CPU bool False",
    ),
    (TYPER + "def main(gpu: int = 1): ...\ntyper.run(main)", "--gpu INDEX int 1"),
    (
        DATACLASS + "    use_cuda: bool = True\nimport tyro\ndef main():\n    tyro.cli(Args)",
        "--use-cuda USE_GPU bool True",
    ),
    (
        DATACLASS + "    gpu_id: int = 0\nimport tyro\ndef main(run: Args): ...\ntyro.cli(main)",
        "--run.gpu-id INDEX int 0",
    ),
    (
        DATACLASS + "    gpu_id: int = field(default=0, metadata={'choices': [0, 1]})\n"
        "import transformers as t\nt.HfArgumentParser((Args, t.TrainingArguments))",
        "--gpu_id INDEX int 0 0 1",
    ),
    (
        DATACLASS + "    gpus: int = 1\nimport simple_parsing\nsimple_parsing.parse(Args)",
        "--gpus COUNT int 1",
    ),
    (
        DATACLASS + "    gpus: int = 1\nfrom simple_parsing import ArgumentParser\n"
        "ArgumentParser().add_arguments(Args, dest='run')",
        "--gpus COUNT int 1",
    ),
]


@pytest.mark.parametrize(("text", "expected"), FLAGS)
def test_a_flag(text, expected):
    found = flags(module_of(text))
    assert [(told(flag), flag.is_flag) for flag in found] == [(expected, True)]


@pytest.mark.parametrize(
    "text",
    [
        DATACLASS + "    device: str = 'cpu'",
        TYPER + "def helper(device: str = 'cpu'): ...",
        ARGPARSE + "p.add_argument('--epochs')",
    ],
)
def test_no_flag(text):
    assert flags(module_of(text)) == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("device: str", "`device` DEVICE str -"),
        ("device = 'cpu'", "`device` DEVICE str 'cpu'"),
        ("gpu: Optional[int] = field(default=None)", "`gpu` INDEX int None optional"),
        ("gpus: list[int] = field(default_factory=lambda: [0])", "`gpus` LIST list [0]"),
        ("device: Literal['cpu', 'cuda'] = 'cpu'", "`device` DEVICE str 'cpu' 'cpu' 'cuda'"),
        ("gpu = attr.ib(default=0, type=int)", "`gpu` INDEX int 0"),
        ("gpu: bool = attrs.field(default=False)", "`gpu` USE_GPU bool False"),
        ("gpu: int = Field(1, ge=0)", "`gpu` INDEX int 1"),
        ("gpu: int = Field(..., ge=0)", "`gpu` INDEX int -"),
        ("gpu: Annotated[int, Field(default=2, alias=None)]", "`gpu` INDEX int 2"),
        ("gpu: Annotated[int, Field(ge=0)] = 3", "`gpu` INDEX int 3"),
        ("device: str = field(init=False)", None),
        ("def device(self): ...", None),
    ],
)
def test_a_field(line, expected):
    module = module_of(f"class Base:\n    {line}\nclass Job(Base):\n    epochs: int = 1\n")
    found = fields(definition_of(module.run.final["Job"]))
    assert [(told(field), field.is_flag) for field in found] == [(expected, False)] * bool(expected)


JOB = DATACLASS + "    device: str = 'cpu'\n    backend: str = field(default='nccl')\n"
HOLDERS = [
    ("import tyro\njob = tyro.cli(Args)", "--device"),
    ("import simple_parsing\njob = simple_parsing.parse(Args)", "--device"),
    (
        "import simple_parsing\np = simple_parsing.ArgumentParser()\n"
        "p.add_arguments(Args, dest='run')\njob = p.parse_args().run",
        "--device",
    ),
    (
        "from transformers import HfArgumentParser, TrainingArguments\n"
        "p = HfArgumentParser([TrainingArguments, Args])\n"
        "if short:\n    _, job = p.parse_json_file(path)\n"
        "else:\n    _, job = p.parse_args_into_dataclasses()",
        "--device",
    ),
    ("job = Args()", "`device`"),
    ("job = Args.model_validate(data)", "`device`"),
    ("class Outer:\n    inner: Args\njob = Outer().inner", "`device`"),
]


def printed(module):
    calls = (call for run in module.runs() for call in run.calls)
    return next(c for c in calls if isinstance(c, Call) and c.function.text == "print").positional[
        0
    ]


@pytest.mark.parametrize(("made", "label"), HOLDERS)
def test_a_read_of_a_field(made, label):
    module = module_of(f"{JOB}{made}\nprint(job.backend, job.device)\n")
    assert {told(option) for _, option in option_reads(module.run)} == {f"{label} DEVICE str 'cpu'"}
    assert declared_default(printed(module)).text == "'nccl'"


def test_a_parameter_that_typer_fills_in():
    module = module_of(TYPER + "def main(gpu: int = typer.Option(0, help='Deprecated.')): ...")
    ((_, option),) = option_reads(module.runs()[1])
    assert option is flags(module)[0]
    assert option.is_deprecated


@pytest.mark.parametrize(
    "declared",
    [
        "p.add_argument('--backend', default='nccl')",
        "p.add_argument('--dist-backend', dest='backend', default='nccl')",
        "p.add_argument('--backend', default='gloo'); p.set_defaults(backend='nccl')",
        "p.set_defaults(backend='gloo'); p.add_argument('--backend', default='nccl')",
        "p.set_defaults(backend='mpi'); p.add_argument('--backend')",
        "p.set_defaults(backend='nccl')",
    ],
)
def test_the_default_is_the_one_that_argparse_gives(declared):
    parser = argparse.ArgumentParser()
    exec(declared, {"p": parser})
    module = module_of(f"{ARGPARSE}{declared}\nused = p.parse_args().backend\nprint(used)\n")
    assert declared_default(printed(module)).value == parser.parse_args([]).backend


@pytest.mark.parametrize(
    ("text", "default"),
    [
        (ABSL + "flags.DEFINE_string('backend', 'nccl', '')\nprint(flags.FLAGS.backend)", "nccl"),
        ("import click\n@click.option('--be', default='nccl')\ndef f(be): print(be)", "nccl"),
        (TYPER + "def f(be: str = typer.Option('nccl')): print(be)", "nccl"),
        ("def f(be='nccl'): print(be)", None),
        (ARGPARSE + "p.add_argument('--be', default='nccl')\ndef f(job): print(job.be)", None),
        (
            ARGPARSE + "a.add_argument('--be', default='nccl')\n"
            "b.add_argument('--be', default='gloo')\ndef f(args): print(args.be)",
            None,
        ),
    ],
)
def test_the_default_of_other_reads(text, default):
    found = declared_default(printed(module_of(text)))
    assert (found and found.value) == default


def test_flags_of_an_imported_file(tmp_path):
    (tmp_path / "settings.py").write_text(JOB + "import tyro\njob = tyro.cli(Args)\n")
    module = module_of("from settings import job\nprint(job.backend)\n", tmp_path)
    assert [flag.label for flag in flags(module)] == ["--device"]
    assert declared_default(printed(module)).value == "nccl"


def test_a_default_set_on_an_imported_parser(tmp_path):
    (tmp_path / "settings.py").write_text(ARGPARSE + "p.add_argument('--backend', default='gloo')")
    text = "from settings import p\np.set_defaults(backend='nccl')\nprint(p.parse_args().backend)"
    assert declared_default(printed(module_of(text, tmp_path))).value == "nccl"


def test_a_field_that_the_hardware_overrules_is_reported(tmp_path):
    text = DATACLASS + (
        "    cuda: bool = True\nimport torch, tyro\njob = tyro.cli(Args)\n"
        "device = 'cuda' if torch.cuda.is_available() else 'cpu'\nprint(torch.ones(2).to(device))\n"
    )
    assert [each.code for each in lint_source(text, path=tmp_path / "run.py")] == ["GPU201"]
