"""Findings as diagnostics."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from devlint.catalogue import all_rules
from devlint.findings import Finding, Related, UnreadableSource
from devlint.output.rule_page import rule_page
from devlint.server.buffers import Buffer
from devlint.server.positions import Positions
from devlint.source.document import read_document

_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


class Translator:
    """Turns the located findings of one buffer into the editor's terms."""

    def __init__(
        self, buffer: Buffer, others: Mapping[Path, str], codec: PositionCodec, pages: Path
    ) -> None:
        self.buffer = buffer
        self.positions = {cell: Positions(part.text, codec) for cell, part in buffer.parts.items()}
        self._others = others
        self._codec = codec
        self._pages = pages
        self._imported = cache(self._read)

    def cell_of(self, finding: Finding) -> int | None:
        """A fault of a whole notebook is shown in its first cell."""
        return finding.cell or next(iter(self.buffer.parts), None)

    def range(self, finding: Finding) -> types.Range:
        positions = self.positions[self.cell_of(finding)]
        return positions.range(finding.line, finding.column, finding.end_line, finding.end_column)

    def diagnostic(self, finding: Finding) -> types.Diagnostic:
        return types.Diagnostic(
            self.range(finding),
            finding.message,
            severity=_SEVERITIES[finding.severity],
            code=finding.code,
            code_description=types.CodeDescription(_page(self._pages, finding.code).as_uri()),
            source="devlint",
            related_information=list(map(self._related, finding.related)) or None,
        )

    def _related(self, related: Related) -> types.DiagnosticRelatedInformation:
        if related.path == self.buffer.path:
            uri, positions = self.buffer.parts[related.cell].uri, self.positions[related.cell]
        else:
            uri, positions = related.path.as_uri(), self._imported(related.path)
        start = positions.position(related.line, related.column)
        location = types.Location(uri, types.Range(start, start))
        return types.DiagnosticRelatedInformation(location, related.message)

    def _read(self, path: Path) -> Positions:
        try:
            text = self._others.get(path) or read_document(path).text
        except UnreadableSource:
            text = ""  # It has gone since it was analysed.
        return Positions(text, self._codec)


def _page(folder: Path, code: str) -> Path:
    """The rules have no address on the web, so the link is to a file with the installed text."""
    rule = next(rule for rule in all_rules() if rule.code == code)
    page = folder / f"{rule.name}.md"
    if not page.exists():
        folder.mkdir(exist_ok=True)  # The system may have cleared its temporary files.
        page.write_text(rule_page(rule), "utf-8")
    return page
