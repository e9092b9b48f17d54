"""Repeats fixing until nothing is left to do, without ever making things worse.

The same search serves one file, where a step is a fix, and a project, where a step is a file.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Protocol, TypeVar

MAX_PASSES = 25


class State(Protocol):
    def findings(self) -> set[Hashable]:
        """A key for each finding, which it keeps while steps move it to other lines."""

    def content(self) -> Hashable: ...

    def steps(self) -> Sequence[int]:
        """The things that could be fixed next."""

    def after(self: _S, steps: Sequence[int]) -> _S | None:
        """The state after taking `steps` together; None if that breaks something."""


_S = TypeVar("_S", bound=State)


def settle(state: _S) -> _S:
    """A state with no finding that `state` lacks, which settling again would not change.

    Usually all steps can be taken, pass after pass. If that breaks something, goes round in a
    circle or leaves a new finding, only steps that remove findings and add none are taken, which
    must end.
    """
    while True:
        end = _take_every_step(state)
        if end is not None and end.findings() <= state.findings():
            return end
        better = _take_helpful_steps(state, state.steps())
        if better is None:
            return state
        state = better


def _take_every_step(state: _S) -> _S | None:
    seen = {state.content()}
    for _ in range(MAX_PASSES):
        if not (steps := state.steps()):
            return state
        following = state.after(steps)
        if following is not None and following.content() == state.content():
            return state
        if following is None or following.content() in seen:
            return None
        state = following
        seen.add(state.content())
    return None


def _take_helpful_steps(state: _S, steps: Sequence[int]) -> _S | None:
    """All helpful parts at once where they agree, as each round costs a new search."""
    first, helpful = None, list[int]()
    for part, following in _helpful_parts(state, steps):
        first = first or following
        helpful += part
    together = state.after(helpful) if helpful else None
    return together if together and together.findings() < state.findings() else first


def _helpful_parts(state: _S, steps: Sequence[int]) -> Iterator[tuple[Sequence[int], _S]]:
    """Halve `steps` into the parts that remove a finding for each step, and add none."""
    if not steps:
        return
    following, before = state.after(steps), state.findings()
    left = following.findings() if following is not None else before
    if following is not None and left <= before and len(left) + len(steps) <= len(before):
        yield steps, following
    elif len(steps) > 1:
        half = len(steps) // 2
        yield from _helpful_parts(state, steps[:half])
        yield from _helpful_parts(state, steps[half:])
