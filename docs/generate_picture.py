"""Draws the README's picture of a terminal from what the command prints now."""

from __future__ import annotations

import io
import os
import subprocess
import sys
from pathlib import Path

from rich.console import Console
from rich.text import Text

DOCS = Path(__file__).parent
PICTURE = DOCS / "terminal.svg"
ARGUMENT = "docs/example.py"
# rich's own template loads a font from the web.
TEMPLATE = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
text {{ font: {char_height}px Menlo, Consolas, "DejaVu Sans Mono", monospace }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">{backgrounds}{matrix}</g>
</svg>
"""


def picture() -> str:
    environment = {**os.environ, "FORCE_COLOR": "1", "NO_COLOR": ""}
    command = [sys.executable, "-m", "devlint", "--no-cache", ARGUMENT]
    done = subprocess.run(
        command, cwd=DOCS.parent, env=environment, capture_output=True, encoding="utf-8"
    )
    if done.returncode != 1 or done.stderr:
        sys.exit(f"the example gave no finding: {done.stderr}")
    console = Console(file=io.StringIO(), record=True, width=100)
    console.print(Text.from_ansi(f"$ devlint {ARGUMENT}\n{done.stdout}".rstrip()))
    return console.export_svg(title="", code_format=TEMPLATE, unique_id="terminal")


if __name__ == "__main__":
    PICTURE.write_text(picture(), "utf-8")
