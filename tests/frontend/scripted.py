"""A stand-in for the engine that does what the text tells it, to test everything around it.

    .cuda()            GPU102, an error with a safe fix
    "cuda:0"           GPU101, a warning with an unsafe fix that also adds an import
    BAD_x              GPU102, whose fix writes what `REWRITES` says
    needs("f.py")      GPU102 with a safe fix, while f.py holds the word TRIGGER
    RAISE, DIE, HANG   the analysis raises, kills its process, or never ends

Run as a script, this is the `devlint` command with the stand-in.
"""

import ast
import os
import re
import signal
import sys
from pathlib import Path

import devlint.driver.checker
from devlint.findings import Edit, Finding, Fix, Related, UnreadableSource
from devlint.main import main
from devlint.source.text import Lines

REWRITES = {
    "BAD_syntax": "(",
    "BAD_keyword": "f(a=1, a=2)",
    "BAD_ping": "BAD_pong",
    "BAD_pong": "BAD_ping",
    "BAD_twice": "(BAD_stuck, BAD_stuck)",
    "BAD_growing": "BAD_growing + 1",
    "BAD_below": "done\nBAD_stuck",
    "BAD_first": "BAD_second",
    "BAD_second": "done",
    "BAD_spreads": "TRIGGER",
    "BAD_accent": "'\u4e2d'",
}
analysed = []


class ScriptedAnalyser:
    def __init__(self, files, settings):
        self._files = files
        self._settings = settings

    def with_texts(self, texts):
        return ScriptedAnalyser(self._files.with_texts(texts), self._settings)

    def footprint(self, path):
        return self._files.footprint(path)

    def findings(self, path, text):
        analysed.append(path.name)
        _misbehave(path, text)
        lines = Lines(text)

        def finding(found, new, *more, code="GPU102", related=()):
            span = (*lines.position(found.start()), *lines.position(found.end()))
            is_error = code == "GPU102"
            safety = "safe" if is_error else "unsafe"
            fix = new and Fix(f"use `{new}`", safety, (*more, Edit(*span, new)))
            rule = "bare-cuda" if is_error else "hardcoded-device-index"
            severity = "error" if is_error else "warning"
            return Finding(path, *span, code, rule, severity, f"found {found[0]}", related, fix)

        results = [finding(found, ".to(device)") for found in re.finditer(r"\.cuda\(\)", text)]
        for found in re.finditer(r'"cuda:0"', text):
            binding = Edit(1, 1, 1, 1, "from config import device\n")
            note = Related(path, 1, 1, "starts here")
            results.append(finding(found, "device", binding, code="GPU101", related=(note,)))
        results += (finding(f, REWRITES.get(f[0])) for f in re.finditer(r"BAD_\w+", text))
        for found in re.finditer(r'needs\("(.*?)"\)', text):
            other = path.parent / found[1]
            self._files.note_consulted(path, other)
            if "TRIGGER" in (self._files.text(other) or ""):
                results.append(finding(found, "met()" if "fixable" in text else None))
        return results


def _misbehave(path, text):
    if "RAISE" in text:
        raise KeyError(text)
    if "DIE" in text:
        os.kill(os.getpid(), signal.SIGKILL)
    if "HANG" in text:
        Path(f"{path}.fifo").write_text(str(os.getpid()))
        signal.pause()
    try:
        ast.parse(text)
    except SyntaxError as problem:
        raise UnreadableSource(problem.msg, problem.lineno, problem.offset) from problem


if __name__ in ("__main__", "__mp_main__"):
    devlint.driver.checker.new_analyser = ScriptedAnalyser
if __name__ == "__main__":
    sys.exit(main())
