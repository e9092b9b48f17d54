"""The open scripts and notebooks, as values that can be compared and checked."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from lsprotocol import types
from pygls import uris
from pygls.workspace import TextDocument, Workspace

from devlint.server.positions import Positions
from devlint.source.document import is_notebook


@dataclass(frozen=True)
class Part:
    """A script, or one cell."""

    uri: str
    version: int | None
    text: str


@dataclass(frozen=True)
class Buffer:
    uri: str
    path: Path
    text: str
    """What the file would hold if it were saved, as far as devlint reads it."""
    parts: dict[int | None, Part]
    """By the `cell` of a finding."""


class _Document(TextDocument):
    """Applies a change at the right place even after a form feed or U+2028."""

    def apply_change(self, change: types.TextDocumentContentChangeEvent) -> None:
        text = change.text
        if isinstance(change, types.TextDocumentContentChangePartial):
            offset = Positions(self.source, self.position_codec).offset
            start, end = offset(change.range.start), offset(change.range.end)
            text = self.source[:start] + text + self.source[end:]
        super().apply_change(types.TextDocumentContentChangeWholeDocument(text))


def adopt_documents(editor: Workspace) -> None:
    """pygls has no setting for its class of documents."""
    for key, each in editor.text_documents.items():
        if not isinstance(each, _Document):
            editor.text_documents[key] = _Document(
                each.uri,
                each.source,
                each.version,
                each.language_id,
                position_codec=editor.position_codec,
            )


def open_uris(editor: Workspace) -> Iterator[str]:
    yield from (notebook.uri for notebook in editor.notebook_documents.values())
    for document in editor.text_documents.values():
        if editor.get_notebook_document(cell_uri=document.uri) is None:
            yield document.uri


def buffer_at(editor: Workspace, uri: str, home: Path) -> Buffer | None:
    """For a script, a notebook or a cell. One that has no file is taken to be in `home`."""
    notebook = editor.get_notebook_document(notebook_uri=uri)
    if notebook := notebook or editor.get_notebook_document(cell_uri=uri):
        return _notebook(editor, notebook, _path(notebook.uri, home))
    document = editor.get_text_document(uri)
    if document.version is None:
        return None  # It is not open.
    path = _path(uri, home)
    if document.language_id != "python" and path.suffix.lower() not in (".py", ".pyw"):
        return None
    if is_notebook(path):
        path = Path(f"{path}.py")  # Jupytext shows a notebook as a script.
    return Buffer(uri, path, document.source, {None: _part(document)})


def _notebook(editor: Workspace, notebook: types.NotebookDocument, path: Path) -> Buffer:
    parts: dict[int | None, Part] = {}
    cells: list[object] = []
    for number, cell in enumerate(notebook.cells, start=1):
        document = editor.get_text_document(cell.document)
        if cell.kind != types.NotebookCellKind.Code or document.version is None:
            cells.append({"cell_type": "markdown"})
            continue
        parts[number] = _part(document)
        language = {"vscode": {"languageId": document.language_id}}
        cells.append({"cell_type": "code", "source": document.source, "metadata": language})
    path = path if is_notebook(path) else Path(f"{path}.ipynb")
    return Buffer(notebook.uri, path, json.dumps({"cells": cells}), parts)


def _part(document: TextDocument) -> Part:
    return Part(document.uri, document.version, document.source)


def _path(uri: str, home: Path) -> Path:
    # The name made from a URI is one that no import can find.
    return Path(uris.to_fs_path(uri) or home / quote(uri, safe="")[-200:])
