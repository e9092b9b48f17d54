"""A small editor around pygls' client, which talks to `devlint server` over standard streams."""

import asyncio
import re
import sys
from collections import defaultdict

from lsprotocol import types
from pygls.lsp.client import LanguageClient

# Only so that a test that fails also ends.
PATIENCE = 180
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
CAPABLE = types.ClientCapabilities(
    workspace=types.WorkspaceClientCapabilities(
        workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=True),
        did_change_watched_files=types.DidChangeWatchedFilesClientCapabilities(True),
    ),
    text_document=types.TextDocumentClientCapabilities(
        hover=types.HoverClientCapabilities(content_format=[types.MarkupKind.Markdown]),
        code_action=types.CodeActionClientCapabilities(
            resolve_support=types.ClientCodeActionResolveOptions(["edit"])
        ),
    ),
    notebook_document=types.NotebookDocumentClientCapabilities(
        types.NotebookDocumentSyncClientCapabilities()
    ),
)


class Editor:
    def __init__(self, root, capabilities=CAPABLE, command=(sys.executable, "-m", "devlint")):
        self.texts, self.versions = {}, defaultdict(int)
        self.published = defaultdict(list)
        self.messages, self.registrations = [], []
        self._notebooks = {}
        self._loop = asyncio.new_event_loop()
        self.client = LanguageClient("editor", "1")
        on = self.client.feature
        on(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda p: self.published[p.uri].append(p))
        on(types.WINDOW_SHOW_MESSAGE)(lambda p: self.messages.append(p.message))
        on(types.CLIENT_REGISTER_CAPABILITY)(lambda p: self.registrations.extend(p.registrations))
        self._run(self.client.start_io(*command, "server", cwd=root))
        start = types.InitializeParams(capabilities, root_uri=root.as_uri())
        self.capabilities = self.ask("initialize", start).capabilities
        self.tell("initialized", types.InitializedParams())

    @property
    def process(self):
        return self.client._server

    def quit(self):
        """The server's exit status, and what it wrote to standard error."""
        self.ask("shutdown", None)
        self.tell("exit", None)
        return self.outcome()

    def outcome(self):
        """Waits for the worker too, since it shares the server's standard error."""
        errors = self._run(self.process.stderr.read())
        self._run(self.client.stop())
        self._loop.close()
        return self.process.returncode, errors.decode()

    def ask(self, method, params):
        async def request():
            return await self.client.protocol.send_request_async(method, params)

        return self._run(request())

    def tell(self, method, params):
        self.client.protocol.notify(method, params)

    def until(self, condition):
        async def wait():
            while not condition():
                assert not self.client.stopped
                await asyncio.sleep(0.02)

        self._run(wait())

    def _run(self, work):
        return self._loop.run_until_complete(asyncio.wait_for(work, PATIENCE))

    def open(self, where, text=None, language="python"):
        uri = where if isinstance(where, str) else where.as_uri()
        item = self._item(uri, where.read_bytes().decode() if text is None else text, language)
        self.tell("textDocument/didOpen", types.DidOpenTextDocumentParams(item))
        return uri

    def _item(self, uri, text, language):
        self.texts[uri] = text
        self.versions[uri] += 1
        return types.TextDocumentItem(uri, language, self.versions[uri], text)

    def type(self, uri, old, new):
        """Replace the first `old`, and send only that."""
        start = self.texts[uri].index(old)
        where = types.Range(self._position(uri, start), self._position(uri, start + len(old)))
        self.texts[uri] = self.texts[uri].replace(old, new, 1)
        self.versions[uri] += 1
        document = types.VersionedTextDocumentIdentifier(self.versions[uri], uri)
        changes = [types.TextDocumentContentChangePartial(where, new)]
        if notebook := next((n for n, cells in self._notebooks.items() if uri in cells), None):
            content = types.NotebookDocumentCellContentChanges(document, changes)
            self._change_notebook(notebook, text_content=[content])
        else:
            self.tell(
                "textDocument/didChange", types.DidChangeTextDocumentParams(document, changes)
            )

    def save(self, path):
        path.write_bytes(self.texts[path.as_uri()].encode())
        document = types.TextDocumentIdentifier(path.as_uri())
        self.tell("textDocument/didSave", types.DidSaveTextDocumentParams(document))

    def close(self, uri):
        document = types.TextDocumentIdentifier(uri)
        if uri in self._notebooks:
            cells = [types.TextDocumentIdentifier(cell) for cell in self._notebooks.pop(uri)]
            notebook = types.NotebookDocumentIdentifier(uri)
            params = types.DidCloseNotebookDocumentParams(notebook, cells)
            self.tell("notebookDocument/didClose", params)
        else:
            del self.texts[uri]
            self.tell("textDocument/didClose", types.DidCloseTextDocumentParams(document))

    def close_all(self):
        for notebook in list(self._notebooks):
            self.close(notebook)
        for uri in list(self.texts):
            self.close(uri)

    def notice(self, path):
        event = types.FileEvent(path.as_uri(), types.FileChangeType.Changed)
        self.tell("workspace/didChangeWatchedFiles", types.DidChangeWatchedFilesParams([event]))

    def open_notebook(self, path, *cells):
        """A cell is Python, or a pair of a language and a text. Gives the cells' URIs."""
        pairs = [("python", each) if isinstance(each, str) else each for each in cells]
        items = [
            self._item(f"vscode-notebook-cell:{path.as_posix()}#c{number}", text, language)
            for number, (language, text) in enumerate(pairs)
        ]
        notebook = types.NotebookDocument(
            path.as_uri(), "jupyter-notebook", 1, [*map(_cell, items)]
        )
        self.tell("notebookDocument/didOpen", types.DidOpenNotebookDocumentParams(notebook, items))
        self._notebooks[path.as_uri()] = [item.uri for item in items]
        return [item.uri for item in items]

    def replace_cell(self, path, index, text):
        cells = self._notebooks[path.as_uri()]
        item = self._item(f"{cells[index]}-new", text, "python")
        structure = types.NotebookDocumentCellChangeStructure(
            types.NotebookCellArrayChange(index, 1, [_cell(item)]),
            [item],
            [types.TextDocumentIdentifier(cells[index])],
        )
        cells[index] = item.uri
        self._change_notebook(path.as_uri(), structure=structure)
        return item.uri

    def _change_notebook(self, uri, **changes):
        self.versions[uri] += 1
        params = types.DidChangeNotebookDocumentParams(
            types.VersionedNotebookDocumentIdentifier(self.versions[uri], uri),
            types.NotebookDocumentChangeEvent(cells=types.NotebookDocumentCellChanges(**changes)),
        )
        self.tell("notebookDocument/didChange", params)

    def diagnostics(self, uri):
        """Those for the present version."""
        history = self.published[uri]
        self.until(lambda: history and history[-1].version == self.versions[uri])
        return list(history[-1].diagnostics)

    def codes(self, uri):
        return [each.code for each in self.diagnostics(uri)]

    def comes_to_show(self, uri, codes):
        """For news that no edit of this document brings."""
        history = self.published[uri]
        self.until(lambda: history and [each.code for each in history[-1].diagnostics] == codes)
        return True

    def actions(self, uri, at="", only=None):
        start = self._position(uri, self.texts[uri].index(at))
        params = types.CodeActionParams(
            types.TextDocumentIdentifier(uri),
            types.Range(start, start),
            types.CodeActionContext([], only),
        )
        return list(self.ask("textDocument/codeAction", params))

    def apply(self, action):
        """The texts that the action changes, after it."""
        edit = action.edit or self.ask("codeAction/resolve", action).edit
        changes = dict(edit.changes or {})
        for each in edit.document_changes or ():
            assert each.text_document.version == self.versions[each.text_document.uri]
            changes[each.text_document.uri] = each.edits
        return {uri: self._edited(uri, edits) for uri, edits in changes.items()}

    def hover(self, uri, at):
        position = self._position(uri, self.texts[uri].index(at))
        params = types.HoverParams(types.TextDocumentIdentifier(uri), position)
        return self.ask("textDocument/hover", params)

    def text_in(self, uri, where):
        return self.texts[uri][self._offset(uri, where.start) : self._offset(uri, where.end)]

    def text_from(self, uri, position):
        return self.texts[uri][self._offset(uri, position) :]

    def _edited(self, uri, edits):
        text, done, pieces = self.texts[uri], 0, []
        for edit in sorted(edits, key=lambda edit: edit.range.start):
            start = self._offset(uri, edit.range.start)
            assert start >= done
            pieces += text[done:start], edit.new_text
            done = self._offset(uri, edit.range.end)
        return "".join(pieces) + text[done:]

    def _position(self, uri, offset):
        codec, size = CODECS[self.capabilities.position_encoding]
        lines = re.split(r"\r\n|\r|\n", self.texts[uri][:offset])
        return types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // size)

    def _offset(self, uri, position):
        codec, size = CODECS[self.capabilities.position_encoding]
        text = self.texts[uri]
        start = [0, *(end.end() for end in re.finditer(r"\r\n|\r|\n", text))][position.line]
        return start + len(text[start:].encode(codec)[: position.character * size].decode(codec))


def _cell(item):
    kinds = types.NotebookCellKind
    return types.NotebookCell(
        kinds.Markup if item.language_id == "markdown" else kinds.Code, item.uri
    )
