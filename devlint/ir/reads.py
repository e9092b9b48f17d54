"""The record of what an analysis learnt from files, by which its result is known to still hold.

Whatever takes a fact from a file records the question that it asked. A remembered result keeps
what was recorded while it was worked out, and records that again each time it is used.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

SKELETON = ""
"""Names the part of a file that is outside its cuts. A cut is named by its number."""

Question = Literal["all", "tokens", "lines", "text has", "code has", "cuts with", "folder has"]
"""What is asked of a path: all of it, the tokens or the exact lines of one part, whether its text
or its code matches a pattern, which of its cuts do, and whether it has an entry of some name."""


class Read(NamedTuple):
    path: str
    question: Question
    about: str = ""


UNFINISHED = Read("", "all")
"""A summary was wanted before it was finished, so results depend on where the cycle was entered."""


class Reads:
    """A set of reads, which shares the sets that it includes."""

    __slots__ = ("parts",)

    def __init__(self, parts: tuple[Read | Reads, ...] = ()) -> None:
        self.parts = parts


# The engine analyses one file at a time.
LOG: list[Read | Reads] = []
record = LOG.append


def recorded_since(start: int) -> Read | Reads:
    """Replace the entries of the log from `start` on, of which there is one at least, by one."""
    if len(LOG) > start + 1:
        parts = set(LOG[start:])
        LOG[start:] = [Reads(tuple(parts))] if len(parts) > 1 else parts
    return LOG[-1]


def read_since(start: int) -> set[Read]:
    found, pending, seen = set(), LOG[start:], set()
    while pending:
        entry = pending.pop()
        if not isinstance(entry, Reads):
            found.add(entry)
        elif entry not in seen:
            seen.add(entry)
            pending += entry.parts
    return found


@contextmanager
def recording() -> Iterator[set[Read]]:
    """Gives a set that is filled, at the end of the block, with what was read in it."""
    found: set[Read] = set()
    LOG.clear()
    try:
        yield found
    finally:
        found |= read_since(0)
        LOG.clear()


@contextmanager
def unrecorded() -> Iterator[None]:
    start = len(LOG)
    yield
    del LOG[start:]
