"""Finds what a fix changed in a script's output, beneath what differs between any two runs.

A line is a template and its numbers. Lines are matched by template, not by position, so that a
line which comes and goes does not displace the others. A difference counts if all runs of the
original agree on it and no run of the fixed script agrees with them.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from devlint.runtime.observation import Observation

_NUMBER = re.compile(r"( *-?\d+(?:\.\d*)?(?:e[-+]?\d+)?| *-?\b(?:nan|inf)\b)")
_LINE_LABEL = re.compile(r"(?::|\bline:?|\.py\W+)$")
# A fix is often meant to remove a warning, and a warning quotes its line.
_WARNING = re.compile(r"(?m)^(?:.*:\d+: \w*Warning: .*\n(?:(?:\S.*\n){0,9}  .*\n)?|.*\[W\d.*\n)")
# What a progress bar draws, and how often, depends on the clock.
_OVERWRITTEN = re.compile(r"(?m)^.*\r(?=[^\r\n])")

_Template = tuple[str, ...]


@dataclass(frozen=True)
class Change:
    process: str
    stream: str
    before: str | None
    """None for a line that only the fixed script prints."""
    after: str | None


@dataclass(frozen=True)
class _Line:
    text: str
    numbers: tuple[str, ...]


class _Output:
    def __init__(self, text: str, *, is_interleaved: bool) -> None:
        self.texts = [line.rstrip() for line in text.split("\n") if line.strip()]
        if is_interleaved:
            self.texts.sort()
        self.lines: dict[_Template, list[_Line]] = defaultdict(list)
        self.order: list[_Template] = []
        for line in self.texts:
            parts = _NUMBER.split(line)
            template = tuple(parts[::2])
            self.lines[template].append(_Line(line, tuple(map(str.strip, parts[1::2]))))
            self.order.append(template)


def output_changes(
    originals: Sequence[Observation],
    fixed: Sequence[Observation],
    moved_lines: Collection[tuple[int, int]],
) -> list[Change]:
    """`moved_lines` are the old and new numbers of source lines, which a logger may print."""
    moved = {(str(old), str(new)) for old, new in moved_lines}
    # A launched process's children write to its streams, in no certain order.
    is_interleaved = not all(process.launched for process in originals[0].processes)

    def outputs(runs: Sequence[Observation], name: str, stream: str) -> list[_Output]:
        texts = (getattr(p, stream) for run in runs for p in run.processes if p.name == name)
        return [_Output(_steady_part(text), is_interleaved=is_interleaved) for text in texts]

    return [
        Change(process.name, stream, before, after)
        for process in originals[0].processes
        if process.launched
        for stream in ("stdout", "stderr")
        for before, after in _differences(
            outputs(originals, process.name, stream), outputs(fixed, process.name, stream), moved
        )
    ]


def _steady_part(text: str) -> str:
    return _WARNING.sub("", _OVERWRITTEN.sub("", text))


def _differences(
    originals: list[_Output], fixed: list[_Output], moved: set[tuple[str, str]]
) -> list[tuple[str | None, str | None]]:
    found: list[tuple[str | None, str | None]] = []
    for template in dict.fromkeys((*originals[0].order, *fixed[0].order)):
        old = [output.lines[template] for output in originals]
        new = [output.lines[template] for output in fixed]
        count = len(old[0])
        if any(len(lines) != count for lines in old):
            continue
        if alike := [lines for lines in new if len(lines) == count]:
            rows = sorted(set(_changed_rows(template, old, alike, moved)))
            found += [(old[0][row].text, alike[0][row].text) for row in rows]
        else:
            found += [(line.text, None) for line in old[0][len(new[0]) :]]
            found += [(None, line.text) for line in new[0][count:]]
    return found or _first_reordered(originals, fixed)


def _changed_rows(
    template: _Template,
    old: list[list[_Line]],
    new: list[list[_Line]],
    moved: set[tuple[str, str]],
) -> Iterator[int]:
    for column, label in enumerate(template[:-1]):
        seen = [{line.numbers[column] for line in row} for row in zip(*old, strict=True)]
        # Among many rounded timings, some repeat by chance. Their values are known as noise.
        noise = {value for values in seen if len(values) > 1 for value in values}
        excused = moved if _LINE_LABEL.search(label) else set()
        for row, values in enumerate(seen):
            value = values.pop()
            now = {lines[row].numbers[column] for lines in new}
            is_moved = any((value, each) in excused for each in now)
            if value not in noise and value not in now and not is_moved:
                yield row


def _first_reordered(
    originals: list[_Output], fixed: list[_Output]
) -> list[tuple[str | None, str | None]]:
    order = originals[0].order
    if any(each.order != order for each in originals) or any(each.order == order for each in fixed):
        return []
    pairs = zip(order, fixed[0].order, originals[0].texts, fixed[0].texts, strict=False)
    return next(([(before, after)] for old, new, before, after in pairs if old != new), [])
