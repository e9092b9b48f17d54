"""A Jupyter notebook as one text, with positions and edits mapped back to its cells."""

from __future__ import annotations

import codecs
import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from devlint.findings import Edit, Finding, Related, UnreadableSource
from devlint.source import json_spans, notebook_json
from devlint.source.cells import OWN_CODE, Cell, python_cells
from devlint.source.limits import check_size
from devlint.source.text import LINE_END, Lines, UneditableSource, splice


@dataclass(frozen=True)
class Notebook:
    """Offers what `devlint.source.text.Source` does; `text` is the code cells in order."""

    data: bytes
    text: str
    cells: tuple[Cell, ...]
    is_in_another_language: bool

    @cached_property
    def programs(self) -> tuple[str, ...]:
        """The notebook's own code and each script in it: `text`, with the other cells blank."""
        return tuple(
            "".join(cell.code if cell.program == program else cell.blank for cell in self.cells)
            for program in sorted({OWN_CODE, *(cell.program for cell in self.cells)})
        )

    @property
    def gaps(self) -> tuple[UnreadableSource, ...]:
        return tuple(cell.fault for cell in self.cells if cell.fault)

    def are_in_one_program(self, line: int, other: int) -> bool:
        return self._cell(line).program == self._cell(other).program

    def can_edit(self, edit: Edit) -> bool:
        return bool(self.cells) and self.lines.holds(edit) and self._cell(edit.line).allows(edit)

    def edited(self, edits: Sequence[Edit]) -> Notebook:
        body = self.data.removeprefix(codecs.BOM_UTF8)
        raw = body.decode()
        spans = list(json_spans.items(raw, json_spans.member(raw, 0, "cells")[0]))
        changes: list[tuple[int, int, str]] = []
        for cell in {self._cell(edit.line) for edit in edits}:
            span = json_spans.member(raw, spans[cell.number - 1][0], "source")
            own = [cell.local_edit(edit) for edit in edits if self._cell(edit.line) is cell]
            changes += _raw_changes(raw, span, cell.source, own)
        bom = self.data[: len(self.data) - len(body)]
        try:
            result = read_notebook(bom + splice(raw, changes).encode())
        except (UnreadableSource, UnicodeError) as problem:
            raise UneditableSource(str(problem)) from problem
        if len(result.gaps) != len(self.gaps):
            raise UneditableSource("the edit breaks a cell")
        if _code_lines(result.text) != _code_lines(self.lines.edited(edits)):
            raise UneditableSource("the edit does not fit the notebook's cells")
        return result

    def locate(self, finding: Finding) -> Finding:
        """Turn a finding's positions in `text` into cells and lines of cells."""
        if not self.cells:
            return finding
        cell = self._cell(finding.line)
        line, column = cell.position(finding.line, finding.column)
        end_line, end_column = cell.position(finding.end_line, finding.end_column)
        fix = finding.fix
        if fix is not None:
            fix = replace(fix, edits=tuple(self._cell(e.line).local_edit(e) for e in fix.edits))
        return replace(
            finding,
            cell=cell.number,
            line=line,
            column=column,
            end_line=end_line,
            end_column=end_column,
            fix=fix,
            related=tuple(
                self._locate_related(related) if related.path == finding.path else related
                for related in finding.related
            ),
        )

    def shown_line(self, line: int) -> str:
        """A line of `text` as the user wrote it."""
        if not self.cells:
            return ""
        cell = self._cell(line)
        return cell.lines[cell.position(line, 1)[0] - 1]

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    def _cell(self, line: int) -> Cell:
        index = bisect_right(self.cells, line, key=lambda cell: cell.first_line)
        return self.cells[max(index - 1, 0)]

    def _locate_related(self, related: Related) -> Related:
        cell = self._cell(related.line)
        line, column = cell.position(related.line, related.column)
        return replace(related, cell=cell.number, line=line, column=column)


def read_notebook(data: bytes) -> Notebook:
    notebook = notebook_json.parse(data)
    code_cells = list(notebook_json.code_cells(notebook))
    check_size("".join(cell.source for cell in code_cells if cell.is_python))
    cells = python_cells(code_cells)
    is_foreign = not cells and not notebook_json.is_in_python(notebook)
    return Notebook(data, "".join(cell.code for cell in cells), cells, is_foreign)


def _code_lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]


def _raw_changes(
    raw: str, span: json_spans.Span, source: str, edits: Sequence[Edit]
) -> Iterator[tuple[int, int, str]]:
    """Edits of a cell's source as changes to the JSON string, or list of strings, at `span`."""
    is_list = raw[span[0]] == "["
    strings = list(json_spans.items(raw, span[0])) if is_list else [span]
    offsets = [offset for string in strings for offset in json_spans.character_offsets(raw, string)]
    offsets.append(strings[-1][1] - 1)
    if len(strings) > 1:
        separator = raw[strings[0][1] : strings[1][0]]
    else:
        separator = "," + raw[span[0] + 1 : strings[0][0]]
    line_ends = list(LINE_END.finditer(source))
    line_end = line_ends[0][0] if line_ends else "\n"
    starts = [0, *(found.end() for found in line_ends)]
    for edit in edits:
        pieces = re.split("(?<=\n)", edit.text)
        escaped = (
            json.dumps(piece.replace("\n", line_end), ensure_ascii=raw.isascii())[1:-1]
            for piece in pieces
        )
        yield (
            offsets[starts[edit.line - 1] + edit.column - 1],
            offsets[starts[edit.end_line - 1] + edit.end_column - 1],
            (f'"{separator}"' if is_list else "").join(escaped),
        )
