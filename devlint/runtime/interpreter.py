"""The connection to the supervisor, a process of the user's Python that forks the ranks."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from devlint.runtime.scenario import CannotRun

_PROGRAM = Path(__file__).parent / "agent" / "boot" / "sitecustomize.py"


class Interpreter:
    def __init__(self, python: str, environment: dict[str, str]) -> None:
        if not hasattr(os, "fork"):
            raise CannotRun("running scripts needs Linux or macOS; on Windows, use WSL")
        found = shutil.which(python)
        if found is None:
            raise CannotRun(f"--python {python}: no such executable")
        # Not resolved: a virtual environment's Python is a symbolic link.
        self.python = os.path.abspath(found)
        their_input, our_output = os.pipe()
        our_input, their_output = os.pipe()
        self._requests = os.fdopen(our_output, "wb", buffering=0)
        self._replies = os.fdopen(our_input, "rb")
        self._errors = os.fdopen(_anonymous_file(), "rb")
        try:
            # In its own session, Ctrl-C reaches it only through us, so it can always clean up.
            self._process = subprocess.Popen(
                [self.python, str(_PROGRAM), str(their_input), str(their_output)],
                stdin=subprocess.DEVNULL,
                stdout=self._errors,
                stderr=self._errors,
                pass_fds=(their_input, their_output),
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            for file in (self._requests, self._replies, self._errors):
                file.close()
            raise CannotRun(f"--python {python}: {error.strerror}") from None
        finally:
            os.close(their_input)
            os.close(their_output)

    def ask(self, action: str, **details: object) -> dict[str, Any]:
        try:
            self._send(action, **details)
            line = self._replies.readline()
        except KeyboardInterrupt:
            if action != "run":
                raise
            self._send("stop")
            line = self._replies.readline()
        if not line.endswith(b"\n"):
            self._errors.seek(0)
            said = self._errors.read().decode(errors="replace").strip().splitlines()
            cause = said[-1] if said else "it ended without a word"
            raise CannotRun(f"{self.python} does not work as Python 3.10 or newer: {cause}")
        return dict(json.loads(line))

    def _send(self, action: str, **details: object) -> None:
        pending = memoryview(json.dumps({"do": action, **details}).encode() + b"\n")
        with contextlib.suppress(BrokenPipeError):
            while pending:
                pending = pending[self._requests.write(pending) :]

    def close(self) -> None:
        """The supervisor takes the end of its input as the order to stop any run and leave."""
        self._requests.close()
        self._replies.close()
        try:
            self._process.wait(timeout=5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._errors.close()


def _anonymous_file() -> int:
    descriptor, path = tempfile.mkstemp(prefix="devlint-")
    os.unlink(path)
    return descriptor
