"""The answers to an editor's requests: code actions and hover."""

from __future__ import annotations

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified

from devlint.driver.fixing import is_applicable
from devlint.server.actions import FIX_ALL, QUICK_FIX, Actions, is_wanted
from devlint.server.hover import Place
from devlint.server.session import Session, Verdict
from devlint.server.workspace import Workspace


async def code_actions(session: Session, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri, only = params.text_document.uri, params.context.only
    verdict = await session.verdict(uri)
    if verdict is None:
        return []
    found: list[types.CodeAction] = []
    if is_wanted(QUICK_FIX, only) and (cells := _cells(verdict, uri)):
        found += _actions(session, verdict).quick_fixes(verdict.checked, cells[0], params.range)
    if is_wanted(FIX_ALL, only) and _can_fix_all(session, verdict):
        action = types.CodeAction("devlint: apply all safe fixes", kind=FIX_ALL, data=uri)
        # Fixing checks the file again, and a menu is asked for at each move of the cursor.
        if only or not session.client.resolves_edits:
            action = await resolve(session, action)
        found.append(action)
    return found


async def resolve(session: Session, action: types.CodeAction) -> types.CodeAction:
    if action.kind != FIX_ALL or action.edit is not None:
        return action
    action.edit = types.WorkspaceEdit(changes={})
    verdict = await session.verdict(str(action.data))
    if verdict is not None and _can_fix_all(session, verdict):
        fixed = await session.worker.call(Workspace.fixed, session.job(verdict.buffer))
        if session.buffer(verdict.buffer.uri) != verdict.buffer:
            raise JsonRpcContentModified
        if fixed is not None:
            action.edit = _actions(session, verdict).edit_to(fixed)
    return action


async def hover(session: Session, params: types.HoverParams) -> types.Hover | None:
    verdict = await session.verdict(params.text_document.uri)
    cells = _cells(verdict, params.text_document.uri) if verdict else []
    if verdict is None or not cells or not verdict.checked.is_readable:
        return None
    positions = verdict.translator.positions[cells[0]]
    place = Place(cells[0], *positions.line_and_column(params.position))
    found = await session.worker.call(Workspace.hover, session.job(verdict.buffer), place)
    if found is None:
        return None
    if session.client.shows_markdown:
        content = types.MarkupContent(types.MarkupKind.Markdown, found.markdown)
    else:
        content = types.MarkupContent(
            types.MarkupKind.PlainText, found.markdown.replace("**", "", 2)
        )
    start, end = found.start, found.end
    return types.Hover(content, positions.range(start.line, start.column, end.line, end.column))


def _cells(verdict: Verdict, uri: str) -> list[int | None]:
    """The one part with this URI, unless it is a cell of prose."""
    return [cell for cell, part in verdict.buffer.parts.items() if part.uri == uri]


def _can_fix_all(session: Session, verdict: Verdict) -> bool:
    # This may run unattended on each save, so like `--fix` it does nothing under bad settings.
    return not session.settings.policy(verdict.buffer.path).is_stand_in and any(
        is_applicable(finding, unsafe=False) for finding in verdict.checked.findings
    )


def _actions(session: Session, verdict: Verdict) -> Actions:
    return Actions(verdict.translator, with_versions=session.client.checks_versions)
