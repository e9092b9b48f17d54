"""`--diff`: a patch in the file's own bytes, which `patch -p0` and `git apply -p0` accept."""

from __future__ import annotations

import difflib
import io
import os

from devlint.report.style import Role, Style

_ROLES: dict[bytes, Role] = {b"-": "error", b"+": "good", b"@": "gutter"}


def unified_diff(path: str, original: bytes, fixed: bytes, style: Style) -> bytes:
    # Without the tab, `patch` ends the name at its first space.
    name = os.fsencode(path) + b"\t" * (" " in path)
    old, new = io.BytesIO(original).readlines(), io.BytesIO(fixed).readlines()
    pieces = []
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, name, name):
        content = line.removesuffix(b"\n")
        if role := _ROLES.get(line[:1]):
            content = style.paint(role, content.decode("latin-1")).encode("latin-1")
        pieces.append(content + b"\n")
        if not line.endswith(b"\n"):
            pieces.append(b"\\ No newline at end of file\n")
    return b"".join(pieces)
