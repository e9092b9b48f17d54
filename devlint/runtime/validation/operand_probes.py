"""Turns the forms in `operand_facts` into calls, and holds a back end to what they say."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from string import Formatter

from devlint.runtime.runner import Runner
from devlint.runtime.scenario import Scenario
from devlint.runtime.validation import digests
from devlint.runtime.validation.operand_facts import FORMS, OPERANDS
from devlint.runtime.validation.trial import Verdict, observe

PROGRAM = Path(__file__).with_name("operand_program.py")
_RULES = ("", "scalar", "shaped", "any", "cpu", "gpu", "host")


@dataclass(frozen=True)
class Attempt:
    label: str
    source: str
    accepted: bool
    gives: str
    """The type of device that a resulting tensor is on."""


@dataclass(frozen=True)
class OperandProbe:
    name: str
    attempts: tuple[Attempt, ...]

    @property
    def scenario(self) -> Scenario:
        return Scenario(1, arguments=tuple(each.source for each in self.attempts), timeout=60)

    @property
    def digest(self) -> str:
        expected = [each.accepted and each.gives for each in self.attempts]
        program = digests.code(ast.parse(PROGRAM.read_bytes()))
        return digests.digest(program, digests.launch(self.scenario), expected)


@dataclass(frozen=True)
class _Operand:
    kind: str
    device: str
    scalar: bool = False

    def __str__(self) -> str:
        return f"{self.device} {'0-dim ' * self.scalar}{self.kind}"

    @property
    def source(self) -> str:
        shape, value = OPERANDS[self.kind]
        made = f"torch.full({() if self.scalar else shape}, {value})"
        return made if self.device == "cpu" else f"{made}.cuda()"


def _variants(kind: str, rule: str) -> Iterator[tuple[_Operand, bool]]:
    """The other ways to give an operand, and whether CUDA accepts each."""
    has_dimensions = bool(OPERANDS[kind][0])
    if rule == "cpu":
        yield _Operand(kind, "cuda"), False
    elif rule in ("any", "shaped"):
        yield _Operand(kind, "cpu"), rule == "any"
    elif rule in ("", "scalar"):
        if has_dimensions:
            yield _Operand(kind, "cpu"), False
        yield _Operand(kind, "cpu", scalar=has_dimensions), rule == "scalar"


def attempts_of(form: str) -> Iterator[Attempt]:
    """First the call with each operand where it belongs, then with one at a time elsewhere."""
    call, _, gives = form.partition(" -> ")
    pieces = list(Formatter().parse(call))
    slots = [(kind, rule or "") for _, kind, rule, _ in pieces if kind]
    if unknown := [slot for slot in slots if slot[0] not in OPERANDS or slot[1] not in _RULES]:
        raise ValueError(f"{form}: unknown operand or rule {unknown[0]}")
    template = "".join(text + "{}" * bool(kind) for text, kind, _, _ in pieces)
    statement = template.format(*(f"x{n}" for n in range(len(slots))))
    if isinstance(ast.parse(statement).body[0], ast.Expr):
        statement = f"result = {statement}"

    def attempt(operands: list[_Operand], accepted: bool) -> Attempt:
        lines = [f"x{number} = {operand.source}" for number, operand in enumerate(operands)]
        source = "\n".join([*lines, statement])
        return Attempt(template.format(*operands), source, accepted, gives or "cuda")

    usual = [_Operand(kind, "cpu" if rule in ("cpu", "host") else "cuda") for kind, rule in slots]
    yield attempt(usual, True)
    for position, slot in enumerate(slots):
        for variant, accepted in _variants(*slot):
            yield attempt([*usual[:position], variant, *usual[position + 1 :]], accepted)


def discover() -> list[OperandProbe]:
    found: dict[str, list[Attempt]] = {}
    for names, forms in FORMS:
        for name in names.split():
            for form in forms:
                found.setdefault(name, []).extend(attempts_of(form.replace("$", name)))
    return [OperandProbe(name, tuple(attempts)) for name, attempts in found.items()]


def _against(attempt: Attempt, error: str | None, device: str | None) -> str | None:
    if not attempt.accepted:
        return None if error else f"{attempt.label} was accepted"
    if error:
        return f"{attempt.label} raised {error}"
    return None if device in (None, attempt.gives) else f"{attempt.label} gave a {device} tensor"


def check(runner: Runner, probe: OperandProbe) -> Verdict:
    """Names every call that went otherwise, so that one run settles them all."""
    seen = observe(runner, PROGRAM, probe.scenario)
    outcomes = [json.loads(line) for line in seen.stdout.splitlines() if line.startswith("{")]
    found = [_against(a, **outcome) for a, outcome in zip(probe.attempts, outcomes, strict=False)]
    problems = [f"{problem.category}: {problem.message}" for problem in seen.problems]
    if len(outcomes) < len(probe.attempts):
        found.append(f"{probe.attempts[len(outcomes)].label} ended the program")
    return Verdict("; ".join(filter(None, [*found, *problems])) or None, bool(seen.gpus))
