"""What a run starts: a script, a module as with `python -m`, or any command."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Module:
    name: str


@dataclass(frozen=True)
class Command:
    name: str


Program = Path | Module | Command
