"""What a rule is, and discovery of the installed ones. Importing this does not import libcst."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from devlint.drafts import Draft
    from devlint.ir.definitions import Module

Duty = Literal["unreadable-source", "unused-suppression"]


@dataclass(frozen=True)
class Rule:
    """One kind of bug: its documentation and its check."""

    code: str
    name: str
    summary: str
    explanation: str
    """Markdown: what goes wrong, and what stays silent."""
    bad: str
    """A program that gets this finding."""
    good: str
    """The same program, mended."""
    fix: str | None = None
    """What the fix does and when it is safe; None if the rule has no fix."""
    check: Callable[[Module], Iterable[Draft]] | None = None
    """Called once for each file."""
    precedence: int = 0
    """Of the rules that claim one place, the highest reports it."""
    faults: tuple[str, ...] = ()
    """The kinds of fault that are reported under this rule when a run shows them."""
    duty: Duty | None = None
    """Set in place of `check` by a rule that gives its code to something the driver detects."""


@cache
def all_rules() -> tuple[Rule, ...]:
    """Every rule, in order of code."""
    package = importlib.import_module("devlint_rules")
    modules = (
        importlib.import_module(f"{package.__name__}.{found.name}")
        for found in pkgutil.iter_modules(package.__path__)
    )
    return tuple(sorted((module.RULE for module in modules), key=lambda rule: rule.code))


def rule_with_duty(duty: Duty) -> Rule:
    return next(rule for rule in all_rules() if rule.duty == duty)


def rule_for_fault(kind: str) -> Rule:
    return next(rule for rule in all_rules() if kind in rule.faults)
