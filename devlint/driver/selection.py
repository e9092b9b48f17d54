"""Decides which rules are on for a file."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from devlint.catalogue import Rule, all_rules
from devlint.settings import Settings, UsageError, suggestion
from devlint.source.patterns import matches

_EVERYTHING = "ALL"


def enabled_codes(settings: Settings, path: Path) -> frozenset[str]:
    ignored_here = [
        selector
        for pattern, selectors in settings.per_file_ignores
        if matches((pattern,), settings.root, path)
        for selector in selectors
    ]
    selected = _selected(settings.select, settings.ignore)
    return frozenset(rule.code for rule in selected if _precision(ignored_here, rule) < 0)


def check_selectors(settings: Settings) -> None:
    """Raise UsageError for a code, prefix or name that fits no rule."""
    groups = [("select", settings.select), ("ignore", settings.ignore)]
    groups += [("per-file-ignores", selectors) for _, selectors in settings.per_file_ignores]
    for key, selectors in groups:
        for selector in selectors:
            if all(_precision([selector], rule) < 0 for rule in all_rules()):
                raise UsageError(f"{key}: {unknown_rule(selector)}")


def unknown_rule(selector: str) -> str:
    known = [word for rule in all_rules() for word in (rule.code, rule.name)]
    hint = suggestion(selector, [*known, "GPU", _EVERYTHING])
    return f"unknown rule {selector!r}" + (hint or "; `devlint rule` lists them")


@lru_cache(maxsize=64)
def _selected(select: tuple[str, ...], ignore: tuple[str, ...]) -> tuple[Rule, ...]:
    # An unreadable file may hide any selected rule, so only `ignore` turns that report off.
    return tuple(
        rule
        for rule in all_rules()
        if _precision(select, rule) > _precision(ignore, rule)
        or (rule.duty == "unreadable-source" and _precision(ignore, rule) < 0)
    )


def _precision(selectors: Iterable[str], rule: Rule) -> int:
    """How closely the best of `selectors` names `rule`; -1 if none does."""
    best = -1
    for selector in selectors:
        if selector == _EVERYTHING:
            best = max(best, 0)
        elif selector == rule.name:
            best = len(rule.code)
        elif selector and rule.code.startswith(selector):
            best = max(best, len(selector))
    return best
