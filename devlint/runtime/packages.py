"""Finds a project's packages, so that an installed copy of one is known as the project's code."""

from __future__ import annotations

from pathlib import Path


def packages_in(root: Path) -> dict[str, str]:
    markers = (*root.glob("*/__init__.py"), *root.glob("src/*/__init__.py"))
    return {marker.parent.name: str(marker.parent) for marker in markers}
