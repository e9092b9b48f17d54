"""Repeats fixing until nothing is left to do, without ever making things worse.

The same search serves one file, where a step is a fix, and a project, where a step is a file.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Protocol, TypeVar

MAX_PASSES = 25


class State(Protocol):
    def finding_count(self) -> int: ...

    def content(self) -> Hashable: ...

    def steps(self) -> Sequence[int]:
        """The things that could be fixed next."""

    def after(self: _S, steps: Sequence[int]) -> _S | None:
        """The state after taking `steps` together; None if that breaks something."""


_S = TypeVar("_S", bound=State)


def settle(state: _S) -> _S:
    """A state with no more findings than `state`, which settling again would not change.

    Usually all steps can be taken, pass after pass. If that breaks something, goes round in a
    circle or ends with more findings, only steps that lower the count are taken, which must end.
    """
    while True:
        end = _take_every_step(state)
        if end is not None and end.finding_count() <= state.finding_count():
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
    """Halve `steps` until some part of them lowers the count by one for each step."""
    if not steps:
        return None
    following = state.after(steps)
    if following is not None and following.finding_count() + len(steps) <= state.finding_count():
        return following
    if len(steps) == 1:
        return None
    half = len(steps) // 2
    return _take_helpful_steps(state, steps[:half]) or _take_helpful_steps(state, steps[half:])
