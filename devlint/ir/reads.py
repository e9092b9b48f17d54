"""The record of what an analysis learnt from files, by which its result is known to still hold.

Whatever takes a fact from a file records the question that it asked. A remembered result keeps
what was recorded while it was worked out, and records that again each time it is used. It is
worked out anew if an edit has changed one of the answers.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

SKELETON = ""
"""Names the part of a file that is outside its cuts. A cut is named by its number."""

Question = Literal["all", "tokens", "lines", "text has", "code has", "cuts with", "folder has"]
"""What is asked of a path: all of it, the tokens or the exact lines of one part, whether its text
or its code matches a pattern, which of its cuts do, and whether it has an entry of some name."""
Answer = str | bool


class Read(NamedTuple):
    path: str
    question: Question
    about: str = ""


UNFINISHED = Read("", "all")
"""A summary was wanted before it was finished, so results depend on where the cycle was entered."""


class Reads:
    """A set of reads, which shares the sets that it includes."""

    __slots__ = ("held_at", "parts")

    def __init__(self, parts: tuple[Read | Reads, ...]) -> None:
        self.parts = parts
        self.held_at: int | None = CLOCK[0]
        """When its answers were last seen to hold. None once one has changed."""

    def holds(self) -> bool:
        since = self.held_at
        if since is None or since == CLOCK[0]:
            return since is not None
        for part in self.parts:
            if not (part.holds() if isinstance(part, Reads) else _CHANGED.get(part, 0) <= since):
                self.held_at = None
                return False
        self.held_at = CLOCK[0]
        return True


# The engine analyses one file at a time.
LOG: list[Read | Reads] = []
record = LOG.append
CLOCK = [0]
"""Counts the edits."""
_CHANGED: dict[Read, int] = {}


def expire(reads: Iterable[Read]) -> None:
    """These have other answers now, so what was worked out from them is of no more use."""
    CLOCK[0] += 1
    _CHANGED.update(dict.fromkeys(reads, CLOCK[0]))


def recorded_since(start: int) -> Reads:
    """Replace the entries of the log from `start` on, of which there is one at least, by one."""
    last = LOG[-1]
    if len(LOG) == start + 1 and isinstance(last, Reads):
        return last
    parts = set(LOG[start:])
    found = last if len(parts) == 1 and isinstance(last, Reads) else Reads(tuple(parts))
    LOG[start:] = (found,)
    return found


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
