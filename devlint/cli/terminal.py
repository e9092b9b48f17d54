"""Standard streams: colour, messages and closed pipes."""

from __future__ import annotations

import os
import sys
from typing import TextIO

from devlint.output.style import printable


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR"):
        return True
    return is_terminal(stream)


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def complain(message: str) -> None:
    lines = "\n".join(map(printable, message.split("\n")))
    emit(sys.stderr, f"devlint: error: {lines}\n")


def warn(message: str) -> None:
    emit(sys.stderr, f"devlint: warning: {printable(message)}\n")


def emit(stream: TextIO | None, content: str | bytes) -> None:
    """Write now. A reader that has gone, as after `| head`, changes nothing about the run."""
    if stream is None:
        return
    try:
        if isinstance(content, bytes):
            stream.buffer.write(content)
        else:
            stream.write(content)
        stream.flush()
    except BrokenPipeError:
        discard_output(stream)
    except OSError:
        discard_output(stream)
        raise


def discard_output(stream: TextIO) -> None:
    """Keep Python from failing again, noisily, when it flushes the stream on exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
