"""What the linter says of operands on the CPU is what the operand probes say of CUDA."""

import textwrap

import pytest

from devlint import lint_source
from devlint.runtime.validation import operand_probes
from devlint.torch_api import tensors

PROBES = operand_probes.discover()
IMPORTS = "import torch\nimport torch.nn.functional as F\nfrom torch import nn\n"
DOTTED = tensors.WINDOWED | tensors.LOSS_LAYERS | {tensors.PACKS}
ARITHMETIC = tensors.OPERATORS - {"==", "!=", "<", "<=", ">", ">=", "@", "~"}
ENTRIES = {
    *tensors.ELEMENTWISE,
    *tensors.STRICT,
    *tensors.JOINS,
    *tensors.FUNCTIONAL_ELEMENTWISE,
    *tensors.FUNCTIONAL_STRICT,
    *tensors.SCALAR_OPERANDS,
    *tensors.AMONG_SCALARS,
    *tensors.FILL_VALUES,
    *tensors.READ_AS_NUMBERS,
    *tensors.OPERATORS - {"~"},
    *(f"{operator}=" for operator in ARITHMETIC),
    *(name.rpartition(".")[2] for name in DOTTED),
    # The analysis knows these without a table.
    *("max", "min", "__getitem__", "__setitem__"),
}


def reported(bodies, folder):
    """Whether each body, as a function of its own, has a finding about where tensors are."""
    text, spans = IMPORTS, []
    for number, body in enumerate(bodies):
        start = text.count("\n") + 1
        text += f"def attempt_{number}():\n{textwrap.indent(body, '    ')}\n"
        spans.append(range(start, text.count("\n") + 1))
    found = lint_source(text, path=folder / "attempts.py")
    lines = [finding.line for finding in found if finding.code.startswith("GPU5")]
    return [any(line in span for line in lines) for span in spans]


def test_every_entry_has_a_probe():
    assert ENTRIES - {probe.name for probe in PROBES} == set()


@pytest.mark.parametrize("probe", PROBES, ids=lambda probe: probe.name)
def test_the_linter_reports_just_what_cuda_refuses(probe, tmp_path):
    """A call that is in no table may go unreported, but never be reported wrongly."""
    held = [attempt for attempt in probe.attempts if attempt.accepted or probe.name in ENTRIES]
    found = reported([attempt.source for attempt in held], tmp_path)
    assert [a.label for a, said in zip(held, found, strict=True) if said == a.accepted] == []


@pytest.mark.parametrize(
    ("statement", "is_refused"),
    [
        ("rows[index] = torch.tensor([1.0])", False),
        ("rows[index] = torch.zeros(1, 1)", False),
        ("rows[index] = torch.tensor([1.0, 2.0])", True),
        ("rows[index] = torch.tensor([[1.0, 2.0]])", True),
        ("rows[index] = torch.zeros(1, 2)", True),
        ("torch.lerp(rows, weight=torch.tensor(0.5), end=rows)", False),
        ("torch.lerp(*[rows, rows], torch.tensor(0.5))", False),
        ("torch.autograd.grad([rows.sum()], [rows], [torch.tensor(1.0)])", False),
        ("rows.scatter(0, index, 1.0)", False),
        ("torch.searchsorted(rows, 1.0)", False),
    ],
)
def test_other_spellings(statement, is_refused, tmp_path):
    start = "rows = torch.ones(2, 2).cuda()\nindex = torch.tensor([0, 1]).cuda()\n"
    assert reported([start + statement], tmp_path) == [is_refused]
