"""Decodes a Python file as the interpreter would, and splices edits back into its bytes."""

from __future__ import annotations

import codecs
import re
import tokenize
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import AnyStr, ClassVar

from devlint.findings import Edit, Finding, UnreadableSource

LINE_END = re.compile(r"\r\n|\r|\n")
_BYTES_LINE_END = re.compile(rb"\r\n|\r|\n")


class UneditableSource(Exception):
    """Edits cannot be made without changing something else too."""


@dataclass(frozen=True)
class Source:
    """A Python file. `text` has no BOM, and only "\\n" ends a line."""

    data: bytes
    encoding: str
    text: str
    honours_cookie: bool = True

    is_in_another_language: ClassVar[bool] = False
    gaps: ClassVar[tuple[UnreadableSource, ...]] = ()
    """The parts of the file that are left out of `text`, as they are not valid."""

    @property
    def programs(self) -> tuple[str, ...]:
        """The texts to analyse, each by itself. Their positions are those of `text`."""
        return (self.text,)

    def are_in_one_program(self, line: int, other: int) -> bool:
        return True

    def can_edit(self, edit: Edit) -> bool:
        try:
            edit.text.encode(self.encoding)
        except UnicodeError:
            return False
        return self.lines.holds(edit)

    def edited(self, edits: Sequence[Edit]) -> Source:
        """The file with `edits`, which must not overlap, made and every other byte kept."""
        first = len(codecs.BOM_UTF8) if self.data.startswith(codecs.BOM_UTF8) else 0
        line_ends = list(_BYTES_LINE_END.finditer(self.data))
        starts = [first, *(found.end() for found in line_ends)]

        def offset(line: int, column: int) -> int:
            if line > len(starts):
                return len(self.data)
            return starts[line - 1] + len(self.lines[line][: column - 1].encode(self.encoding))

        def replacement(edit: Edit) -> bytes:
            # In a file with mixed line ends, new lines end like the line they are put at.
            end = line_ends[min(edit.line, len(line_ends)) - 1][0] if line_ends else b"\n"
            return edit.text.encode(self.encoding).replace(b"\n", end)

        changes = (
            (offset(e.line, e.column), offset(e.end_line, e.end_column), replacement(e))
            for e in edits
        )
        try:
            data = splice(self.data, changes)
            result = decode(data) if self.honours_cookie else from_text(data.decode())
        except (UnicodeError, UnreadableSource) as problem:
            raise UneditableSource(str(problem)) from problem
        # An encoding with shift states, or an edit that displaces the cookie, ends here.
        if result.text != self.lines.edited(edits):
            raise UneditableSource("the edited file would not read back as intended")
        return result

    def locate(self, finding: Finding) -> Finding:
        """A finding's positions as the user sees them; in a script, those of `text`."""
        return finding

    def shown_line(self, line: int) -> str:
        return self.lines[line]

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)


class Lines:
    """The lines of a text, counted from 1. Only "\\n" splits: a form feed does not."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._lines = text.split("\n")
        self.starts = [0]
        for line in self._lines:
            self.starts.append(self.starts[-1] + len(line) + 1)

    def __getitem__(self, line: int) -> str:
        return self._lines[line - 1] if 1 <= line <= len(self._lines) else ""

    def offset(self, line: int, column: int) -> int:
        return min(self.starts[min(line, len(self.starts)) - 1] + column - 1, len(self.text))

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self.starts, offset)
        return line, offset - self.starts[line - 1] + 1

    def holds(self, edit: Edit) -> bool:
        start, end = (edit.line, edit.column), (edit.end_line, edit.end_column)
        return start <= end and all(
            1 <= line <= len(self.starts) and 1 <= column <= len(self[line]) + 1
            for line, column in (start, end)
        )

    def edited(self, edits: Iterable[Edit]) -> str:
        return splice(
            self.text,
            (
                (self.offset(e.line, e.column), self.offset(e.end_line, e.end_column), e.text)
                for e in edits
            ),
        )


def changed_lines(edit: Edit) -> range:
    """The lines that an edit alters. Whole lines put before a line leave that line as it is."""
    ends_before_line = edit.end_column == 1 and (
        edit.text.endswith("\n") or (not edit.text and edit.column == 1)
    )
    return range(edit.line, edit.end_line + (not ends_before_line))


def splice(original: AnyStr, changes: Iterable[tuple[int, int, AnyStr]]) -> AnyStr:
    """Replace ranges that do not overlap. Insertions at one offset keep the order given."""
    pieces: list[AnyStr] = []
    done = 0
    for start, end, replacement in sorted(changes, key=lambda change: change[:2]):
        pieces += (original[done:start], replacement)
        done = end
    pieces.append(original[done:])
    return original[:0].join(pieces)


def decode(data: bytes) -> Source:
    """Read a Python file's bytes, honouring its BOM or coding cookie."""
    # Unlike Python, `tokenize` wants UTF-8 even in the comment that declares another encoding.
    # A null byte gets its own message below.
    plain = data.replace(b"\0", b" ").splitlines(keepends=True)
    lines = (line.decode(errors="replace").encode() for line in plain)
    try:
        encoding = tokenize.detect_encoding(lines.__next__)[0]
    except (SyntaxError, LookupError) as problem:
        cause = str(problem).partition(";")[0]
        raise UnreadableSource(f"the `coding` comment cannot be obeyed: {cause}") from None
    text = decode_as(data, encoding)
    if "\0" in text:
        raise UnreadableSource(
            "the file holds a null byte; save it as UTF-8 text", *_end_of(text[: text.index("\0")])
        )
    return Source(data, encoding.removesuffix("-sig"), with_plain_line_ends(text))


def from_text(text: str) -> Source:
    """Wrap text that is already decoded, so that a coding cookie in it has no say."""
    plain = with_plain_line_ends(text.removeprefix("\ufeff"))
    return Source(text.encode("utf-8", "surrogatepass"), "utf-8", plain, honours_cookie=False)


def decode_as(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as problem:
        body, name = problem.object, encoding.removesuffix("-sig")
        raise UnreadableSource(
            f"byte 0x{body[problem.start]:02x} is not valid {name}; save the file as UTF-8",
            *_end_of(body[: problem.start].decode(encoding, "replace")),
        ) from problem
    except (LookupError, ValueError) as problem:
        raise UnreadableSource(f"the file cannot be decoded as {encoding}") from problem


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _end_of(text: str) -> tuple[int, int]:
    lines = LINE_END.split(text)
    return len(lines), len(lines[-1]) + 1
