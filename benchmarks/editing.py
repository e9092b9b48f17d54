"""Opens a file in `devlint server` and edits it, for `speed.py` to measure.

    python benchmarks/editing.py FILE FUNCTIONS

A bug is typed into each of a seeded sample of functions and taken out again, so there are two edits
for each. Every edit waits for the diagnostics that show it.
"""

from __future__ import annotations

import ast
import json
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

BUG = 'planted = torch.ones(2, device="cuda:7")\n'


def with_bugs(text: str, count: int) -> list[tuple[str, int]]:
    """Versions of the text with a bug at the top of one function, and the line that has it."""
    functions = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef)]
    lines, versions = text.splitlines(keepends=True), []
    for function in random.Random(0).sample(functions, count):
        first = function.body[0]
        at = min(each.lineno for each in (first, *getattr(first, "decorator_list", ()))) - 1
        versions.append(("".join((*lines[:at], " " * first.col_offset + BUG, *lines[at:])), at))
    return versions


class Editor:
    def __init__(self, path: Path) -> None:
        self._uri, self._version = path.as_uri(), 0
        self._server = subprocess.Popen(
            (sys.executable, "-m", "devlint", "server"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        start = {"capabilities": {}, "processId": None, "rootUri": Path.cwd().as_uri()}
        self._send("initialize", start, id=1)
        self._receive("id", 1)
        self._send("initialized", {})

    def show(self, text: str) -> set[int]:
        """The lines that have a diagnostic once the file has this text."""
        self._version += 1
        document = {"uri": self._uri, "version": self._version}
        if self._version == 1:
            opened = {**document, "languageId": "python", "text": text}
            self._send("textDocument/didOpen", {"textDocument": opened})
        else:
            change = {"textDocument": document, "contentChanges": [{"text": text}]}
            self._send("textDocument/didChange", change)
        published = self._receive("method", "textDocument/publishDiagnostics")["params"]
        return {each["range"]["start"]["line"] for each in published["diagnostics"]}

    def quit(self) -> None:
        self._send("shutdown", None, id=2)
        self._receive("id", 2)
        self._send("exit", None)
        self._server.wait()

    def _send(self, method: str, params: object, **more: int) -> None:
        assert self._server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._server.stdin.flush()

    def _receive(self, key: str, value: object) -> Any:
        stream = self._server.stdout
        assert stream
        while True:
            headers = dict(line.split(b":", 1) for line in iter(stream.readline, b"\r\n"))
            message = json.loads(stream.read(int(headers[b"Content-Length"])))
            if message.get(key) == value:
                return message


def main() -> None:
    path, count = Path(sys.argv[1]).resolve(), int(sys.argv[2])
    text, editor = path.read_text("utf-8"), Editor(path)
    try:
        before = editor.show(text)
        for edited, line in with_bugs(text, count):
            if line not in editor.show(edited) or editor.show(text) != before:
                raise RuntimeError(f"the diagnostics did not follow the edit of line {line + 1}")
    finally:
        editor.quit()


if __name__ == "__main__":
    main()
