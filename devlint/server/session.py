"""Decides when each open file is checked, and publishes what is still true by then."""

from __future__ import annotations

import asyncio
import shutil
from collections.abc import Coroutine
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from devlint.driver.checker import Checked
from devlint.findings import UnreadableSource, internal_error
from devlint.server.buffers import Buffer, buffer_at, open_uris
from devlint.server.client import Client
from devlint.server.diagnostics import Translator
from devlint.server.settings_files import SettingsFiles
from devlint.server.worker import Worker
from devlint.server.workspace import Job, Workspace
from devlint.source.document import is_notebook
from devlint.source.text import from_text

TYPING_PAUSE_SECONDS = 0.25
_POLL_SECONDS = 1


@dataclass(frozen=True)
class Verdict:
    translator: Translator
    checked: Checked

    @property
    def buffer(self) -> Buffer:
        return self.translator.buffer


class Session:
    def __init__(self, server: LanguageServer, worker: Worker, scratch: Path) -> None:
        self.worker = worker
        self.settings = SettingsFiles(self._complain)
        self._server = server
        self._scratch = scratch
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._shown: dict[str, Verdict] = {}
        self._readable: dict[Path, str] = {}
        """Each open script's last text that parsed: half a line must not upset its importers."""

    @property
    def client(self) -> Client:
        return Client.of(self._server.client_capabilities)

    def buffer(self, uri: str) -> Buffer | None:
        editor = self._server.workspace
        return buffer_at(editor, uri, Path(editor.root_path or self._scratch))

    def job(self, buffer: Buffer) -> Job:
        self.reload_settings()
        policy = self.settings.policy(buffer.path)
        others = {path: text for path, text in self._readable.items() if path != buffer.path}
        return Job(policy.target, buffer.text, others, policy.baseline)

    async def verdict(self, uri: str) -> Verdict | None:
        """For the present text of a script, or of the notebook that has this cell."""
        if (buffer := self.buffer(uri)) is None:
            return None
        shown = self._shown.get(buffer.uri)
        return shown if shown and shown.buffer == buffer else await self._check(buffer)

    def check_soon(self, uri: str, delay: float = 0) -> None:
        self._start(uri, self._publish(uri, delay))

    def refresh(self, saved: str | None = None) -> None:
        """Look at every open file again. Those whose imports are unchanged cost no analysis."""

        async def each_in_turn() -> None:
            await asyncio.sleep(TYPING_PAUSE_SECONDS)
            # One at a time, so that an edit never waits behind all of them.
            for uri in sorted(open_uris(self._server.workspace), key=lambda uri: uri != saved):
                await self._publish(uri)

        self._start("refresh", each_in_turn())

    def reload_settings(self) -> None:
        if self.settings.reload():
            self.refresh()

    def poll_settings(self) -> None:
        """Not every editor watches files, and none watches outside its workspace."""

        async def poll() -> None:
            while True:
                await asyncio.sleep(_POLL_SECONDS)
                self.reload_settings()

        self._start("poll", poll())

    def close(self, uri: str) -> None:
        if task := self._tasks.pop(uri, None):
            task.cancel()
        if shown := self._shown.pop(uri, None):
            self._clear(shown.buffer)
            path = shown.buffer.path
            self.settings.close(path)
            self._start(f"close {uri}", self.worker.call(Workspace.close, path))
            if self._readable.pop(path, None) is not None:
                self.refresh()

    def stop(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        # Helix kills a server without waiting for it to exit.
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _start(self, name: str, work: Coroutine[object, object, None]) -> None:
        """Start a task in the place of the one with that name."""
        if name in self._tasks:
            self._tasks[name].cancel()
        self._tasks[name] = asyncio.create_task(work)
        self._tasks[name].add_done_callback(self._report_fault)

    def _report_fault(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (fault := task.exception()):
            self._complain(str(internal_error(fault)))

    async def _check(self, buffer: Buffer) -> Verdict:
        job = self.job(buffer)
        if self.settings.policy(buffer.path).is_excluded:
            checked = Checked(job.target, (), None, False, 0, None)
        else:
            try:
                checked = await self.worker.call(Workspace.check, job)
            except UnreadableSource as problem:
                checked = Workspace().failed(job, problem)
        codec = self._server.workspace.position_codec
        return Verdict(Translator(buffer, job.others, codec, self._scratch), checked)

    async def _publish(self, uri: str, delay: float = 0) -> None:
        await asyncio.sleep(delay)
        if (buffer := self.buffer(uri)) is None:
            return
        verdict = await self._check(buffer)
        if self.buffer(uri) != buffer:
            return
        if verdict.checked.is_readable and not is_notebook(buffer.path):
            self._readable[buffer.path] = from_text(buffer.text).text
        if earlier := self._shown.get(uri):
            self._clear(earlier.buffer, unless_in=buffer)
        self._shown[uri] = verdict
        translator, findings = verdict.translator, verdict.checked.located()
        for cell, part in buffer.parts.items():
            found = [translator.diagnostic(f) for f in findings if translator.cell_of(f) == cell]
            self._send(part.uri, found, part.version)

    def _clear(self, buffer: Buffer, unless_in: Buffer | None = None) -> None:
        kept = {part.uri for part in unless_in.parts.values()} if unless_in else set()
        for part in buffer.parts.values():
            if part.uri not in kept:
                self._send(part.uri, [], None)

    def _send(self, uri: str, diagnostics: list[types.Diagnostic], version: int | None) -> None:
        self._server.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri, diagnostics, version)
        )

    def _complain(self, message: str) -> None:
        self._server.window_show_message(
            types.ShowMessageParams(types.MessageType.Error, f"devlint: {message}")
        )
