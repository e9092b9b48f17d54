"""Finds and fixes device-handling bugs in PyTorch code.

The names in `__all__` are the public API; every submodule is internal.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from devlint.api import FixedFile, FixedSource, fix_files, fix_source, lint_paths, lint_source
    from devlint.findings import Edit, Finding, Fix, Related
    from devlint.settings import DeviceSource, Settings, UsageError

__version__ = "0.1.0"

__all__ = [
    "DeviceSource",
    "Edit",
    "Finding",
    "Fix",
    "FixedFile",
    "FixedSource",
    "Related",
    "Settings",
    "UsageError",
    "fix_files",
    "fix_source",
    "lint_paths",
    "lint_source",
]

if not TYPE_CHECKING:
    # Loaded on first use: flake8 and programs under `devlint run` import this package too.
    def __getattr__(name: str) -> object:
        if name in __all__:
            for module_name in ("findings", "settings", "api"):
                module = importlib.import_module(f"{__name__}.{module_name}")
                if hasattr(module, name):
                    return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
