"""Reads a file from disk as a script or a notebook."""

from __future__ import annotations

import os
import stat
from pathlib import Path

from devlint.findings import UnreadableSource
from devlint.source.limits import MAX_CHARACTERS, MAX_FILE_BYTES, check_size
from devlint.source.notebook import Notebook, read_notebook
from devlint.source.text import Source, decode, from_text

Document = Source | Notebook


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def read_document(path: Path) -> Document:
    limit = MAX_FILE_BYTES if is_notebook(path) else 4 * MAX_CHARACTERS
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            # Only a folder that could not be listed gets here; trying again gives the cause.
            os.scandir(path).close()
        # Reading a named pipe or a device could block for ever.
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableSource("the path is not a regular file")
        if status.st_size > limit:
            raise UnreadableSource(f"the file has {status.st_size:,} bytes; the limit is {limit:,}")
        data = path.read_bytes()
    except OSError as problem:
        raise UnreadableSource(f"the file cannot be read: {problem.strerror}") from problem
    return document_from(path, data)


def document_from(path: Path, data: bytes) -> Document:
    document = read_notebook(data) if is_notebook(path) else decode(data)
    check_size(document.text)
    return document


def document_from_text(path: Path, text: str) -> Document:
    if is_notebook(path):
        return document_from(path, text.encode("utf-8", "surrogatepass"))
    check_size(text)
    return from_text(text)
