"""What a file's findings took from other files, as plain data, and whether it all still holds."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypedDict

from devlint.findings import Finding
from devlint.ir.outline import Anchor
from devlint.ir.reads import UNFINISHED, Read
from devlint.project.files import ProjectFiles
from devlint.source.text import Lines

Place = tuple[Path, int, int]


class Footprint(TypedDict):
    questions: list[Any]
    """Each a question and what it is about."""
    paths: dict[str, list[Any]]
    """For each path its digest, then for each read the number of the question, and the answer."""
    notes: list[Any]
    """The path, line, column and anchor of each note that is in another file's code."""


def footprint(
    files: ProjectFiles, path: Path, reads: Iterable[Read], findings: Iterable[Finding]
) -> Footprint:
    own, prefix = str(path), os.path.join(files.root, "")
    wanted = {read for read in reads if read.path != own} - {UNFINISHED}
    places = {(str(n.path), n.line, n.column) for found in findings for n in found.related}
    notes = []
    for name, line, column in sorted(places):
        if name != own and Read(name, "all") not in wanted:
            outline = files.outline(name)
            anchor = outline.anchor(Lines(outline.text).offset(line, column))
            wanted |= {Read(name, "tokens", anchor.part), Read(name, "lines", anchor.part)}
            notes.append([name.removeprefix(prefix), line, column, *anchor])
    numbers: dict[tuple[str, str], int] = {}
    paths: dict[str, list[Any]] = {}
    for read in sorted(wanted):
        if read.path not in paths:
            paths[read.path] = [files.digest(read.path)]
        paths[read.path] += numbers.setdefault(read[1:], len(numbers)), files.answer(read)
    return {
        "questions": list(numbers),
        "paths": {name.removeprefix(prefix): stored for name, stored in paths.items()},
        "notes": notes,
    }


def moved_notes(files: ProjectFiles, known: Footprint) -> dict[Place, tuple[int, int]] | None:
    """The new line and column of each note that has moved. None if a finding may have changed."""
    changed = {}
    for name, stored in known["paths"].items():
        path = os.path.join(files.root, name)
        if files.digest(path) == stored[0]:
            continue
        changed[name] = path
        for number, answer in zip(stored[1::2], stored[2::2], strict=True):
            if files.answer(Read(path, *known["questions"][number])) != answer:
                return None
    moved = {}
    for name, line, column, *anchor in known["notes"]:
        if name in changed:
            outline = files.outline(changed[name])
            position = Lines(outline.text).position(outline.offset(Anchor(*anchor)))
            if position != (line, column):
                moved[Path(changed[name]), line, column] = position
    return moved
