"""The release of torch that a project asks for."""

from __future__ import annotations

import re

from devlint.ir.definitions import Module

_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py", "requirements.txt")
_AT_LEAST = re.compile(
    r"""^[^#\n]*?(?<![\w.-])torch(?:\[\w+\])? *"""
    r"""(?:\(? *[>=~]=|= *["'](?:\^|~|[>=]=)?) *(\d+)\.(\d+)""",
    re.MULTILINE,
)


def oldest_torch(module: Module) -> tuple[int, int]:
    """The oldest that the files at the project's root allow; (0, 0) if they do not say."""
    project = module.project
    texts = (
        project.data(project.files.root / name).decode(errors="replace") for name in _MANIFESTS
    )
    found = (match for text in texts for match in _AT_LEAST.finditer(text))
    return min(((int(match[1]), int(match[2])) for match in found), default=(0, 0))
