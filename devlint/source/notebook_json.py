"""The code cells in a notebook's JSON, and the language of each."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from devlint.findings import UnreadableSource
from devlint.source.text import decode_as

_PYTHON = re.compile("python|pyspark", re.IGNORECASE)
_LANGUAGE_KEYS = (
    ("application/vnd.databricks.v1+notebook", "language"),
    ("kernelspec", "language"),
    ("language_info", "name"),
)


class CodeCell(NamedTuple):
    number: int
    source: str
    is_python: bool
    """Unless a magic in the cell says otherwise."""


def parse(data: bytes) -> dict[str, Any]:
    text = decode_as(data, "utf-8-sig")
    try:
        # Jupyter itself opens an empty file as a new notebook.
        notebook = json.loads(text) if text.strip() else {"cells": []}
    except json.JSONDecodeError as problem:
        cause = f"the notebook is not valid JSON: {problem.msg}"
        raise UnreadableSource(cause, problem.lineno, problem.colno) from problem
    except (RecursionError, ValueError) as problem:
        raise UnreadableSource("the notebook's JSON is too deep or a number too long") from problem
    if isinstance(notebook, dict) and isinstance(notebook.get("cells"), list):
        return notebook
    if isinstance(notebook, dict) and "worksheets" in notebook:
        raise UnreadableSource("the notebook is in format 3; save it with a current Jupyter")
    raise UnreadableSource("the file is JSON, but not a notebook: it has no list of cells")


def is_in_python(notebook: dict[str, Any]) -> bool:
    languages = (_dig(notebook, "metadata", *keys) for keys in _LANGUAGE_KEYS)
    return _is_python(next(filter(None, languages), None))


def code_cells(notebook: dict[str, Any]) -> Iterator[CodeCell]:
    by_default = is_in_python(notebook)
    for number, cell in enumerate(notebook["cells"], start=1):
        if _dig(cell, "cell_type") not in ("code", "markdown", "raw"):
            raise UnreadableSource(f"cell {number} of the notebook has no known cell_type")
        if cell["cell_type"] != "code":
            continue
        source = cell.get("source")
        parts = source if isinstance(source, list) else [source]
        if not all(isinstance(part, str) for part in parts):
            raise UnreadableSource(f"the source of cell {number} of the notebook is not text")
        language = _dig(cell, "metadata", "vscode", "languageId")
        is_python = _is_python(language) if language else by_default
        yield CodeCell(number, "".join(map(str, parts)), is_python)


def _is_python(language: object) -> bool:
    return not language or bool(_PYTHON.search(str(language)))


def _dig(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
