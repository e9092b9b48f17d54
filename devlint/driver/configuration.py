"""Finds and reads `devlint.toml` and `[tool.devlint]`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from devlint.driver.selection import check_selectors
from devlint.findings import UnreadableSource
from devlint.settings import DeviceSource, Settings, UsageError, suggestion
from devlint.source.patterns import compile_patterns
from devlint.source.text import decode_as, with_plain_line_ends

_DEFAULTS = Settings()


class Configuration:
    """Gives each path the settings of the nearest settings file above it. Files do not merge."""

    def __init__(
        self,
        fixed: Settings | None = None,
        adjust: Callable[[Settings], Settings] = lambda settings: settings,
    ) -> None:
        """`fixed` stands in for every file; `adjust` lays command-line flags over settings."""
        self._adjust = adjust
        self._searches = fixed is None
        self._fallback = adjust(fixed or _DEFAULTS)
        check_selectors(self._fallback)
        self._by_folder: dict[Path, Settings] = {}

    def for_file(self, path: Path) -> Settings:
        return self.for_folder(path.parent)

    def for_folder(self, folder: Path) -> Settings:
        if not self._searches:
            return self._fallback
        passed = []
        while folder not in self._by_folder:
            if own := _settings_in(folder):
                self._by_folder[folder] = self._adjust(own)
            elif folder == folder.parent:
                self._by_folder[folder] = self._fallback
            else:
                passed.append(folder)
                folder = folder.parent
        self._by_folder.update(dict.fromkeys(passed, self._by_folder[folder]))
        return self._by_folder[folder]


def load_settings(path: Path) -> Settings:
    """The settings in one file: its `[tool.devlint]` table, or else its top level."""
    settings = _load(path, _read(path))
    if settings is None:
        raise UsageError(f"{path}: there is no [tool.devlint] table")
    return settings


def _settings_in(folder: Path) -> Settings | None:
    own, shared = folder / "devlint.toml", folder / "pyproject.toml"
    if os.path.isfile(own):
        return load_settings(own)
    if not os.path.isfile(shared):
        return None
    data = _read(shared)
    # Another project's broken file, such as a template, is no reason to stop.
    return _load(shared, data) if b"devlint" in data.replace(b"\0", b"") else None


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as problem:
        raise UsageError(f"{path}: cannot be read: {problem.strerror}") from problem


def _load(path: Path, data: bytes) -> Settings | None:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        document = tomllib.loads(with_plain_line_ends(decode_as(data, "utf-8-sig")))
        tool = document.get("tool")
        if isinstance(tool, dict) and "devlint" in tool:
            return _settings(tool["devlint"], path.parent)
        return None if path.name == "pyproject.toml" else _settings(document, path.parent)
    except (UsageError, UnreadableSource) as problem:
        raise UsageError(f"{path}: {problem}") from problem
    except (ValueError, RecursionError) as problem:
        raise UsageError(f"{path}: not valid TOML: {problem}") from problem


def _settings(table: object, root: Path) -> Settings:
    values: dict[str, Any] = {}
    for key, value in _table("tool.devlint", table).items():
        if key not in _READERS:
            hint = suggestion(key, _READERS) or f"; the keys are {', '.join(_READERS)}"
            raise UsageError(f"unknown key {key!r}{hint}")
        values[key.replace("-", "_")] = _READERS[key](key, value)
    if "baseline" in values:
        values["baseline"] = Path(os.path.abspath(root / values["baseline"]))
    settings = Settings(**values, root=root)
    check_selectors(settings)
    if patterns := (*settings.exclude, *(pattern for pattern, _ in settings.per_file_ignores)):
        compile_patterns(patterns, root)
    return settings


def _table(key: str, value: object) -> dict[str, object]:
    if not isinstance(value, dict):
        raise UsageError(f"{key} must be a table, not {value!r}")
    return value


def _string(key: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise UsageError(f"{key} must be a string that is not empty, not {value!r}")
    return value.strip()


def _strings(key: str, value: object) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise UsageError(f"{key} must be a list of strings, not {value!r}")
    return tuple(_string(f"each item of {key}", item) for item in value)


def _boolean(key: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise UsageError(f"{key} must be true or false, not {value!r}")
    return value


def _per_file_ignores(key: str, value: object) -> tuple[tuple[str, tuple[str, ...]], ...]:
    return tuple(
        (pattern, _strings(f'{key}."{pattern}"', selectors))
        for pattern, selectors in _table(key, value).items()
    )


def _device_source(key: str, value: object) -> DeviceSource:
    parts = {"expression": value} if isinstance(value, str) else _table(key, value)
    if "expression" not in parts or parts.keys() - {"expression", "import"}:
        raise UsageError(
            f"{key} takes the key 'expression' and optionally 'import', not {list(parts)}"
        )
    statement = _string(f"{key}.import", parts["import"]) if "import" in parts else None
    return DeviceSource(_string(f"{key}.expression", parts["expression"]), statement)


_READERS: dict[str, Callable[[str, object], object]] = {
    "select": _strings,
    "ignore": _strings,
    "per-file-ignores": _per_file_ignores,
    "exclude": _strings,
    "min-severity": _string,
    "unsafe-fixes": _boolean,
    "device-options": _strings,
    "pin-functions": _strings,
    "current-gpu-is-set": _boolean,
    "targets": _strings,
    "device-source": _device_source,
    "baseline": _string,
}
