"""A progress bar on standard error, for runs that keep a person waiting."""

from __future__ import annotations

import sys
import time

from devlint.cli.terminal import emit, is_terminal

_PATIENCE = 1.0
_REDRAW_INTERVAL = 0.1
_WIDTH = 24
_ERASE_LINE = "\r\x1b[K"


class Progress:
    """A context manager that leaves no trace on the terminal."""

    def __init__(self, label: str, total: int) -> None:
        self._label = label
        self._total = total
        self._done = 0
        self._is_wanted = is_terminal(sys.stderr)
        self._is_drawn = False
        self._next_draw = time.monotonic() + _PATIENCE

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_drawn:
            emit(sys.stderr, _ERASE_LINE)

    def advance(self) -> None:
        self._done += 1
        if self._is_wanted and (now := time.monotonic()) >= self._next_draw:
            self._next_draw = now + _REDRAW_INTERVAL
            self._is_drawn = True
            total = max(self._total, self._done)
            bar = "#" * (_WIDTH * self._done // total)
            emit(sys.stderr, f"{_ERASE_LINE}{self._label} [{bar:{_WIDTH}}] {self._done}/{total}")
