"""What the linter says of operands on the CPU is what the operand probes say of CUDA."""

import textwrap

import pytest

from devlint import lint_source
from devlint.devices.operations import cpu_inputs, operands_of
from devlint.ir.terms import written_parts
from devlint.runtime.validation import operand_probes
from devlint.torch_api import word_set
from tests.devices.reading import runs_of

PROBES = operand_probes.discover()
IMPORTS = "import torch\nimport torch.nn.functional as F\nfrom torch import nn\n"
NOT_IN_THE_TABLE = word_set(
    "lstm gru rnn_tanh rnn_relu _pack_padded_sequence _pad_packed_sequence __getitem__ __setitem__"
)
"""Recurrent layers and indexing are the analysis's own."""
DEPENDS_ON_THE_OTHERS = word_set("kron")
"""The table lets a CPU scalar pass, which CUDA does only beside other scalars."""
LINTED = word_set("__getitem__ __setitem__")


def is_refused(run):
    """What the table says of an attempt: `x0 = ...`, `x1 = ...`, and then one statement."""
    made = {store.target.text: store.value.text for store in run.stores[:-1] or run.stores}
    statement = run.stores[-1].value if "result" in run.final else None
    term = statement or next(t for t in reversed(run.terms) if getattr(t, "in_place", False))

    def tensors_in(given):
        return [made[part.text] for part in written_parts(given) if part.text in made]

    if any(".cuda()" in each for given in cpu_inputs(term) for each in tensors_in(given)):
        return True
    found = operands_of(term)
    held = [(given, each) for given in (found.terms if found else ()) for each in tensors_in(given)]

    def may_stay(given, source):
        lenient = found.takes_scalar(given)
        return "full((), " in source and (not found.strict if lenient is None else lenient)

    on_the_cpu = [pair for pair in held if ".cuda()" not in pair[1]]
    return len(on_the_cpu) < len(held) and not all(may_stay(*pair) for pair in on_the_cpu)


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


@pytest.mark.parametrize(
    "probe", [each for each in PROBES if each.name not in NOT_IN_THE_TABLE], ids=lambda p: p.name
)
def test_the_table_refuses_just_what_cuda_does(probe):
    held = [a for a in probe.attempts if a.accepted or probe.name not in DEPENDS_ON_THE_OTHERS]
    runs = runs_of([attempt.source for attempt in held], "")
    assert [
        a.label for a, run in zip(held, runs, strict=True) if is_refused(run) == a.accepted
    ] == []


@pytest.mark.parametrize("probe", PROBES, ids=lambda probe: probe.name)
def test_the_linter_reports_just_what_cuda_refuses(probe, tmp_path):
    """A few refusals may go unreported, but nothing is reported wrongly."""
    is_known = probe.name not in (NOT_IN_THE_TABLE - LINTED) | DEPENDS_ON_THE_OTHERS
    held = [attempt for attempt in probe.attempts if attempt.accepted or is_known]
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
