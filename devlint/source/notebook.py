"""A Jupyter notebook as one module, with positions and edits mapped back to its cells."""

from __future__ import annotations

import codecs
import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from devlint.findings import Edit, Finding, Related, UnreadableSource
from devlint.source import json_spans
from devlint.source.magics import PlainCell, plain_python
from devlint.source.text import (
    LINE_END,
    Lines,
    UneditableSource,
    changed_lines,
    decode_as,
    splice,
    with_plain_line_ends,
)


@dataclass(frozen=True)
class _Cell:
    """A cell of Python. In the module, one blank line follows it and stands for its end."""

    number: int
    source: str
    plain: PlainCell
    first_line: int

    @cached_property
    def lines(self) -> list[str]:
        return LINE_END.split(self.source)

    def position(self, line: int, column: int) -> tuple[int, int]:
        """A position of the module as a line and a column of this cell."""
        index = max(line - self.first_line, 0)
        if index >= len(self.lines):
            return len(self.lines), len(self.lines[-1]) + 1
        return index + 1, min(column, len(self.lines[index]) + 1)

    def local_edit(self, edit: Edit) -> Edit:
        text = edit.text
        if edit.line - self.first_line >= len(self.lines):
            # After the last line, which has no line end to follow.
            text = "\n" + text.removesuffix("\n")
        start = self.position(edit.line, edit.column)
        return Edit(*start, *self.position(edit.end_line, edit.end_column), text, self.number)

    def allows(self, edit: Edit) -> bool:
        first, last = edit.line - self.first_line, edit.end_line - self.first_line
        if first < self.plain.header or last > len(self.lines):
            return False
        if first - 1 in self.plain.masked and self.lines[first - 1].endswith("\\"):
            return False
        return self.plain.masked.isdisjoint(line - self.first_line for line in changed_lines(edit))


@dataclass(frozen=True)
class Notebook:
    """Offers what `devlint.source.text.Source` does; `text` is the code cells in order."""

    data: bytes
    text: str
    cells: tuple[_Cell, ...]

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

    def _cell(self, line: int) -> _Cell:
        index = bisect_right(self.cells, line, key=lambda cell: cell.first_line)
        return self.cells[max(index - 1, 0)]

    def _locate_related(self, related: Related) -> Related:
        cell = self._cell(related.line)
        line, column = cell.position(related.line, related.column)
        return replace(related, cell=cell.number, line=line, column=column)


def read_notebook(data: bytes) -> Notebook:
    lines: list[str] = []
    cells = []
    for number, source in _python_sources(_parse(data)):
        plain = plain_python(with_plain_line_ends(source))
        if plain is None or not source:
            continue
        if any("\0" in line for line in plain.lines):
            raise UnreadableSource(f"cell {number} of the notebook holds a null character")
        if _starts_indented(plain):
            # IPython runs a cell that is indented as a whole.
            lines.append("if True:")
        cells.append(_Cell(number, source, plain, len(lines) + 1))
        lines += (*plain.lines, "")
    return Notebook(data, "".join(line + "\n" for line in lines), tuple(cells))


def _parse(data: bytes) -> dict[str, Any]:
    text = decode_as(data, "utf-8-sig")
    try:
        # Jupyter itself opens an empty file as a new notebook.
        notebook = json.loads(text) if text.strip() else {"cells": []}
    except json.JSONDecodeError as problem:
        cause = f"the notebook is not valid JSON: {problem.msg}"
        raise UnreadableSource(cause, problem.lineno, problem.colno) from problem
    except (RecursionError, ValueError) as problem:
        raise UnreadableSource("the notebook's JSON is too deep or a number too long") from problem
    if isinstance(notebook, dict) and isinstance(notebook.get("cells"), list):
        return notebook
    if isinstance(notebook, dict) and "worksheets" in notebook:
        raise UnreadableSource("the notebook is in format 3; save it with a current Jupyter")
    raise UnreadableSource("the file is JSON, but not a notebook: it has no list of cells")


def _python_sources(notebook: dict[str, Any]) -> Iterator[tuple[int, str]]:
    language = _dig(notebook, "metadata", "kernelspec", "language") or _dig(
        notebook, "metadata", "language_info", "name"
    )
    if not _is_python(language):
        return
    for number, cell in enumerate(notebook["cells"], start=1):
        if _dig(cell, "cell_type") not in ("code", "markdown", "raw"):
            raise UnreadableSource(f"cell {number} of the notebook has no known cell_type")
        if cell["cell_type"] != "code" or not _is_python(
            _dig(cell, "metadata", "vscode", "languageId")
        ):
            continue
        source = cell.get("source")
        parts = source if isinstance(source, list) else [source]
        if not all(isinstance(part, str) for part in parts):
            raise UnreadableSource(f"the source of cell {number} of the notebook is not text")
        yield number, "".join(map(str, parts))


def _is_python(language: object) -> bool:
    return not language or "python" in str(language).lower()


def _dig(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _starts_indented(cell: PlainCell) -> bool:
    code = (line for line in cell.lines if line.strip() and not line.lstrip().startswith("#"))
    return next(code, "").startswith((" ", "\t"))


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
