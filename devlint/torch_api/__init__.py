"""What devlint knows of torch, of frameworks and of naming habits. Data only."""

from __future__ import annotations


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def names(prefix: str, members: str) -> frozenset[str]:
    return frozenset(f"{prefix}.{member}" for member in members.split())
