"""The settings that apply to one file. `devlint.driver.configuration` reads them from TOML."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from types import UnionType
from typing import get_args

from devlint.findings import Severity

TARGETS = ("cpu", "mps")


class UsageError(ValueError):
    """Bad settings, a bad baseline or a missing path. The message names the cause."""


@dataclass(frozen=True)
class DeviceSource:
    """The project's own way to spell its device, for fixes that find none in scope."""

    expression: str
    import_statement: str | None = None

    def __post_init__(self) -> None:
        if not _is_one(ast.Expr, self.expression):
            raise UsageError(
                f"device-source: {self.expression!r} is not a Python expression on one line"
            )
        if self.import_statement is not None and not _is_one(
            ast.Import | ast.ImportFrom, self.import_statement
        ):
            raise UsageError(
                f"device-source: {self.import_statement!r} is not one import statement on one line"
            )


@dataclass(frozen=True)
class Settings:
    """The keys of `[tool.devlint]`, with underscores for dashes."""

    select: tuple[str, ...] = ("ALL",)
    ignore: tuple[str, ...] = ()
    per_file_ignores: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Pairs of a path pattern and the rules to ignore there."""
    exclude: tuple[str, ...] = ()
    min_severity: Severity = "warning"
    unsafe_fixes: bool = False
    device_options: tuple[str, ...] = ()
    pin_functions: tuple[str, ...] = ()
    device_source: DeviceSource | None = None
    baseline: Path | None = None
    root: Path | None = None
    """The folder that path patterns are relative to; None for the working directory."""
    current_gpu_is_set: bool = False
    targets: tuple[str, ...] = ()
    """The hosts on which the program must run, besides those with CUDA."""

    def __post_init__(self) -> None:
        for key in ("select", "ignore", "exclude", "device_options", "pin_functions", "targets"):
            if not isinstance(getattr(self, key), tuple):
                raise UsageError(f"{key} must be a tuple of strings")
        if self.min_severity not in get_args(Severity):
            raise UsageError(
                f"min-severity must be 'warning' or 'error', not {self.min_severity!r}"
                + suggestion(str(self.min_severity), get_args(Severity))
            )
        for target in self.targets:
            if target not in TARGETS:
                raise UsageError(
                    f"targets: {target!r} is not 'cpu' or 'mps'"
                    + (suggestion(str(target), TARGETS) or "; CUDA is always a target")
                )
        for option in self.device_options:
            if not option.strip("- "):
                raise UsageError(f"device-options: {option!r} is not the name of an option")
        for name in self.pin_functions:
            if not all(part.isidentifier() for part in name.split(".")):
                raise UsageError(
                    f"pin-functions: {name!r} is not a dotted name, such as 'cluster.setup'"
                )


def suggestion(given: str, known: Iterable[str]) -> str:
    """The tail of an error message that names the nearest known word, if one is near."""
    import difflib

    spellings = {word.lower(): word for word in known}
    nearest = difflib.get_close_matches(given.lower(), spellings, n=1)
    return f"; did you mean '{spellings[nearest[0]]}'?" if nearest else ""


def _is_one(kind: type | UnionType, code: str) -> bool:
    """Whether `code` is a single statement of that kind that can be pasted into a line."""
    try:
        body = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    if len(body) != 1 or not isinstance(body[0], kind):
        return False
    # A trailing comment or semicolon would swallow the code that follows the pasted text.
    return "\n" not in code and ast.get_source_segment(code, body[0]) == code
