"""Tells a project's tests, and their helpers, from the code under test."""

from __future__ import annotations

import os
import re
from functools import cache

from . import session

_FOLDER_OR_HELPER = re.compile(
    r"_*(conftest|(unit_?)?tests?|testing|\w+_tests|(\w+_)?test(s|ing)?_?(utils?|helpers?|common))"
)
_collected: set[str] = set()


def add(path: str) -> None:
    """A file in which pytest looks for tests."""
    _collected.add(path)
    is_test_code.cache_clear()


@cache
def is_test_code(path: str) -> bool:
    if path in _collected:
        return True
    real = session.users_path(session.source_path(path))
    parts = os.path.relpath(real, session.current.project).removesuffix(".py").split(os.sep)
    return session.is_user_file(path) and any(map(_FOLDER_OR_HELPER.fullmatch, parts))
