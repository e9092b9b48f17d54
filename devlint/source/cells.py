"""A notebook's cells of Python, laid end to end, and the way from that text back to each cell."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from devlint.findings import Edit, UnreadableSource
from devlint.source.magics import PlainCell, plain_python
from devlint.source.notebook_json import CodeCell
from devlint.source.syntax import syntax_error
from devlint.source.text import LINE_END, changed_lines, with_plain_line_ends

OWN_CODE = 0
"""The program that the notebook's kernel runs."""
_SUPPRESSION = re.compile(r"#[ \t]*(?:noqa|devlint)[ -~]*", re.IGNORECASE)


@dataclass(frozen=True)
class Cell:
    """In the notebook's text, one blank line follows a cell and stands for its end."""

    number: int
    source: str
    plain: PlainCell
    first_line: int
    program: int
    """`OWN_CODE`, or the number of the cell that begins the script which this is a part of."""
    fault: UnreadableSource | None = None
    """Why the cell is left out."""

    @cached_property
    def lines(self) -> list[str]:
        return LINE_END.split(self.source)

    @property
    def code(self) -> str:
        if self.fault is None:
            return "\n".join(self.plain.lines) + "\n\n"
        # A cell may be unfinished on purpose, so the comment that says so stays.
        index = self.fault.line - self.first_line
        comment = _SUPPRESSION.search(self.plain.lines[index])
        return self.blank[:index] + (comment[0] if comment else "") + self.blank[index:]

    @property
    def blank(self) -> str:
        return "\n" * (len(self.plain.lines) + 1)

    def position(self, line: int, column: int) -> tuple[int, int]:
        """A position of the notebook's text as a line and a column of this cell."""
        index = max(line - self.first_line, 0)
        if index >= len(self.lines):
            return len(self.lines), len(self.lines[-1]) + 1
        return index + 1, min(column + self.plain.margins[index], len(self.lines[index]) + 1)

    def local_edit(self, edit: Edit) -> Edit:
        start = self.position(edit.line, edit.column)
        end = self.position(edit.end_line, edit.end_column)
        margin = self._margin_near(start[0] - 1)
        if edit.line - self.first_line >= len(self.lines):
            # After the last line, which has no line end to follow.
            text = "\n" + _behind(margin, edit.text.removesuffix("\n"))
        elif edit.column == edit.end_column == 1 and edit.text[-1:] in ("\n", ""):
            # Whole lines come and go with their margins.
            start, text = (start[0], 1), _behind(margin, edit.text)
            end = end if edit.end_line - self.first_line >= len(self.lines) else (end[0], 1)
        else:
            text = edit.text.replace("\n", "\n" + margin)
        return Edit(*start, *end, text, self.number)

    def allows(self, edit: Edit) -> bool:
        first, last = edit.line - self.first_line, edit.end_line - self.first_line
        if self.fault or first < self.plain.header or last > len(self.lines):
            return False
        if first - 1 in self.plain.masked and self.lines[first - 1].endswith("\\"):
            return False
        return self.plain.masked.isdisjoint(line - self.first_line for line in changed_lines(edit))

    def _margin_near(self, index: int) -> str:
        """That of the line, or of the nearest one above that is not blank."""
        while index and not self.lines[index].strip():
            index -= 1
        return self.lines[index][: self.plain.margins[index]]


def _behind(margin: str, text: str) -> str:
    return "\n".join(line and margin + line for line in text.split("\n"))


def python_cells(code_cells: Iterable[CodeCell]) -> tuple[Cell, ...]:
    # The kernel compiles a cell at a time, but a script that is written in parts is one text.
    compiled_together = defaultdict(list)
    for cell in _laid_out(code_cells):
        compiled_together[cell.program or cell.number].append(cell)
    judged = (cell for cells in compiled_together.values() for cell in _with_faults(cells))
    return tuple(sorted(judged, key=lambda cell: cell.number))


def _laid_out(code_cells: Iterable[CodeCell]) -> Iterator[Cell]:
    scripts: dict[str | None, int] = {}
    line = 1
    for number, source, is_python in code_cells:
        plain = plain_python(with_plain_line_ends(source), is_python=is_python)
        if plain is None or not source:
            continue
        program = OWN_CODE
        if script := plain.script:
            program = scripts.get(script.name, number) if script.appends else number
            scripts[script.name] = program
        yield Cell(number, source, plain, line, program)
        line += len(plain.lines) + 1


def _with_faults(together: Sequence[Cell]) -> list[Cell]:
    cells = list(together)
    while problem := syntax_error("".join(cell.code for cell in cells)):
        index, line = _cell_at(cells, problem.line)
        cause = f"{problem}; this cell is not checked"
        fault = UnreadableSource(cause, cells[index].first_line + line - 1, problem.column)
        cells[index] = replace(cells[index], fault=fault)
    return cells


def _cell_at(cells: Sequence[Cell], line: int) -> tuple[int, int]:
    """The index of the nearest cell that is still in, and the line in it."""
    places = []
    for index, cell in enumerate(cells):
        if not cell.fault:
            places.append((index, min(line, len(cell.plain.lines))))
        line -= len(cell.blank)
    return next((place for place in reversed(places) if place[1] > 0), (places[0][0], 1))
