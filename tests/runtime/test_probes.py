import json

import pytest

from devlint.runtime.validation import operand_probes, probes
from devlint.runtime.validation.operand_probes import Attempt, OperandProbe, attempts_of
from devlint.runtime.validation.trial import Verdict

PROBES = probes.discover()
OPERAND_PROBES = operand_probes.discover()
IN_PLACE = {
    **{"add": "+", "sub": "-", "mul": "*", "div": "/", "truediv": "/", "floordiv": "//"},
    **{"mod": "%", "pow": "**", "and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>"},
}


def test_probes_are_numbered_without_gaps():
    assert [probe.number for probe in PROBES] == list(range(1, 38))


@pytest.mark.parametrize("probe", PROBES, ids=lambda probe: f"{probe.number}-{probe.name}")
def test_virtual_gpus_behave_like_cuda(virtual, probe):
    if missing := virtual.missing_packages(probe.needs):
        pytest.skip(f"needs {missing}")
    assert probes.check(virtual, probe).contradiction is None


def test_a_probe_that_does_not_hold_is_reported(virtual):
    too_few = probes.Probe("bare_cuda_moves_to_current", 2, gpus=1)
    assert "invalid-ordinal" in probes.check(virtual, too_few).contradiction
    other_gpu = probes.Probe("results_follow_operands", 4, gpus=2, touches=(0,))
    assert probes.check(virtual, other_gpu) == Verdict("reported GPUs [1], not [0]", used_gpu=True)


@pytest.mark.parametrize("probe", OPERAND_PROBES, ids=lambda probe: probe.name)
def test_virtual_gpus_take_the_operands_that_cuda_does(virtual, probe):
    assert operand_probes.check(virtual, probe) == Verdict(None, used_gpu=True)


def test_every_entry_of_the_virtual_gpus_has_a_probe(observe):
    seen = observe(
        """
        import json, sys, torch
        [mixing] = [m for name, m in sys.modules.items() if name.endswith(".virtual.mixing")]
        tables = [t for name, t in vars(mixing).items() if name.isupper()]
        print(json.dumps([entry for table in tables for entry in table]))
        """
    )
    operators = {f"__i{name}__": f"{symbol}=" for name, symbol in IN_PLACE.items()}
    entries = {operators.get(entry, entry) for entry in json.loads(seen.stdout)}
    assert {"copy_", "cat", "lstm", "+="} < entries
    assert entries - {probe.name for probe in OPERAND_PROBES} == set()


def test_a_form_varies_one_operand_at_a_time():
    found = list(attempts_of("f({vector:scalar}, {number}, {index:cpu})"))
    assert [(attempt.label, attempt.accepted) for attempt in found] == [
        ("f(cuda vector, cuda number, cpu index)", True),
        ("f(cpu vector, cuda number, cpu index)", False),
        ("f(cpu 0-dim vector, cuda number, cpu index)", True),
        ("f(cuda vector, cpu number, cpu index)", False),
        ("f(cuda vector, cuda number, cuda index)", False),
    ]
    assert found[2].source.splitlines() == [
        "x0 = torch.full((), 0.5)",
        "x1 = torch.full((), 0.5).cuda()",
        "x2 = torch.full((2,), 1)",
        "result = f(x0, x1, x2)",
    ]


@pytest.mark.parametrize("form", ["f({vectr})", "f({vector:scaler})"])
def test_a_misspelt_form_is_named(form):
    with pytest.raises(ValueError, match="unknown operand or rule"):
        list(attempts_of(form))


def test_every_wrong_claim_of_an_operand_probe_is_reported(virtual):
    forms = ["{vector:gpu} + {number}", "{vector:gpu} @ {vector:any}", "-{vector:gpu} -> cpu"]
    attempts = [attempt for form in forms for attempt in attempts_of(form)]
    attempts.append(Attempt("the crash", "import os; os._exit(3)", False, "cuda"))
    found = operand_probes.check(virtual, OperandProbe("wrong", tuple(attempts))).contradiction
    assert [part.partition(":")[0] for part in found.split("; ")] == [
        "cuda vector + cpu number was accepted",
        "cuda vector @ cpu vector raised RuntimeError",
        "-cuda vector gave a cuda tensor",
        "the crash ended the program",
        "exit-status",
    ]
