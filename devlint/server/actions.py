"""Quick fixes, suppressions and "fix all" as code actions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from lsprotocol import types

from devlint.driver.checker import Checked
from devlint.findings import Finding, Fix
from devlint.server.diagnostics import Translator
from devlint.server.suppressing import Suppressor
from devlint.source.document import Document
from devlint.source.notebook import Notebook

QUICK_FIX = "quickfix"
FIX_ALL = "source.fixAll.devlint"


def is_wanted(kind: str, only: Sequence[str] | None) -> bool:
    return not only or any(f"{kind}.".startswith(f"{each}.") for each in only)


class Actions:
    def __init__(self, translator: Translator, *, with_versions: bool) -> None:
        """`with_versions` lets the editor refuse an edit that was made for an older text."""
        self._translator = translator
        self._with_versions = with_versions

    def quick_fixes(
        self, checked: Checked, cell: int | None, selected: types.Range
    ) -> Iterator[types.CodeAction]:
        """For the findings on the selected lines: the fixes first, then the suppressions."""
        if checked.document is None:
            return
        suppressor = Suppressor(checked.document)
        fixes: dict[Fix, list[Finding]] = defaultdict(list)
        comments: dict[Fix, list[Finding]] = defaultdict(list)
        for found, finding in zip(checked.findings, checked.located(), strict=True):
            first, last = finding.line - 1, finding.end_line - 1
            if finding.cell != cell or last < selected.start.line or selected.end.line < first:
                continue
            if finding.fix:
                fixes[finding.fix].append(finding)
            if comment := suppressor.fix_for(found):
                comments[comment].append(finding)
        for fix, findings in fixes.items():
            is_safe = fix.safety == "safe"
            title = f"{fix.title} ({'' if is_safe else 'unsafe, '}{findings[0].code})"
            yield self._action(title, fix, findings, is_preferred=is_safe)
        for fix, findings in comments.items():
            yield self._action(fix.title, fix, findings, is_preferred=False)

    def edit_to(self, fixed: Document) -> types.WorkspaceEdit:
        texts: dict[int | None, str] = (
            {cell.number: cell.source for cell in fixed.cells}
            if isinstance(fixed, Notebook)
            else {None: fixed.data.decode()}
        )
        positions = self._translator.positions
        return self._edit({cell: [*positions[cell].edits_to(texts[cell])] for cell in texts})

    def _action(
        self, title: str, fix: Fix, findings: list[Finding], *, is_preferred: bool
    ) -> types.CodeAction:
        by_cell = defaultdict(list)
        for edit in dict.fromkeys(fix.edits):
            by_cell[edit.cell].append(self._translator.positions[edit.cell].text_edit(edit))
        for edits in by_cell.values():
            # An insertion has to come before a replacement that starts at the same place.
            edits.sort(key=lambda edit: (edit.range.start, edit.range.end))
        return types.CodeAction(
            f"devlint: {title}",
            kind=QUICK_FIX,
            diagnostics=list(map(self._translator.diagnostic, findings)),
            is_preferred=is_preferred,
            edit=self._edit(by_cell),
        )

    def _edit(self, by_cell: Mapping[int | None, list[types.TextEdit]]) -> types.WorkspaceEdit:
        parts = self._translator.buffer.parts
        changes = {parts[cell]: edits for cell, edits in by_cell.items() if edits}
        if not self._with_versions:
            return types.WorkspaceEdit(changes={part.uri: edits for part, edits in changes.items()})
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(
                    types.OptionalVersionedTextDocumentIdentifier(part.uri, part.version), edits
                )
                for part, edits in changes.items()
            ]
        )
