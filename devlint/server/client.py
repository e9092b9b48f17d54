"""What the editor says that it can do."""

from __future__ import annotations

from typing import NamedTuple

from lsprotocol import types
from pygls.capabilities import get_capability  # type: ignore[attr-defined]


class Client(NamedTuple):
    watches_files: bool
    resolves_edits: bool
    checks_versions: bool
    shows_markdown: bool

    @classmethod
    def of(cls, able: types.ClientCapabilities) -> Client:
        watches = get_capability(able, "workspace.did_change_watched_files.dynamic_registration")
        resolves = get_capability(able, "text_document.code_action.resolve_support.properties")
        versions = get_capability(able, "workspace.workspace_edit.document_changes")
        formats = get_capability(able, "text_document.hover.content_format")
        return cls(
            bool(watches), "edit" in (resolves or ()), bool(versions), "markdown" in (formats or ())
        )
