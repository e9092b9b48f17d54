"""`--diff`: a patch in the file's own bytes, which `patch -p0` and `git apply -p0` accept."""

from __future__ import annotations

import difflib
import io
import os

from devlint.output.style import Role, Style, printable

_ROLES: dict[bytes, Role] = {b"-": "error", b"+": "good", b"@": "gutter"}


def unified_diff(path: str, original: bytes, fixed: bytes, style: Style, *, exact: bool) -> bytes:
    """Unless `exact`, the diff is for reading, and control characters are spelled out."""
    # Without the tab, `patch` ends the name at its first space.
    name = os.fsencode(path) + b"\t" * (" " in path)
    old, new = io.BytesIO(original).readlines(), io.BytesIO(fixed).readlines()
    pieces = []
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, name, name):
        content = line.removesuffix(b"\n")
        if not exact:
            content = _readable(content)
        if role := _ROLES.get(line[:1]):
            content = style.paint(role, content.decode("latin-1")).encode("latin-1")
        pieces.append(content + b"\n")
        if not line.endswith(b"\n"):
            pieces.append(b"\\ No newline at end of file\n")
    return b"".join(pieces)


def _readable(line: bytes) -> bytes:
    text = line.removesuffix(b"\r").decode(errors="backslashreplace")
    return "\t".join(map(printable, text.split("\t"))).encode()
