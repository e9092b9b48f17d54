"""The findings that a project has accepted, identified in a way that survives moved lines."""

from __future__ import annotations

import hashlib
import json
import os
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from devlint.findings import Finding, UnreadableSource
from devlint.settings import UsageError
from devlint.source.document import Document
from devlint.source.statements import Statements
from devlint.source.text import decode_as

VERSION = 1


class Identity(NamedTuple):
    """What stays the same about a finding when the lines around it move."""

    code: str
    scope: str
    statement: str
    """A hash of the statement's text, layout aside."""


def identities(document: Document | None, findings: Sequence[Finding]) -> list[Identity]:
    if document is None or not findings:
        return [Identity(finding.code, finding.scope, _hash("")) for finding in findings]
    statements = Statements(document.text)
    offsets = (document.lines.offset(finding.line, finding.column) for finding in findings)
    return [
        Identity(finding.code, finding.scope, _hash(statements.normalised_at(offset)))
        for finding, offset in zip(findings, offsets, strict=True)
    ]


class Baseline:
    """Counts of accepted findings for each file, by its path from the baseline's folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._files: dict[str, Counter[Identity]] = {}

    def __len__(self) -> int:
        return sum(counts.total() for counts in self._files.values())

    def split(
        self, path: Path, document: Document | None, findings: Sequence[Finding]
    ) -> tuple[list[Finding], list[Finding]]:
        """The new findings and the accepted ones. Of too many alike, the last are the new."""
        allowance = Counter(self._files.get(self._name(path), ()))
        if not allowance:
            return list(findings), []
        new: list[Finding] = []
        accepted: list[Finding] = []
        for finding, identity in zip(findings, identities(document, findings), strict=True):
            allowance[identity] -= 1
            (accepted if allowance[identity] >= 0 else new).append(finding)
        return new, accepted

    def record(
        self, path: Path, codes: Collection[str], found: Iterable[Identity], *, keep: bool = False
    ) -> None:
        """Replace a file's entries for the rules that ran, and keep its others, or all."""
        name = self._name(path)
        old = self._files.get(name, Counter())
        kept = Counter({each: count for each, count in old.items() if each.code not in codes})
        self._files[name] = old | Counter(found) if keep else kept + Counter(found)

    def forget_deleted_files(self) -> None:
        def exists(name: str) -> bool:
            spellings = (name, unicodedata.normalize("NFD", name))
            return any(os.path.lexists(self.path.parent / spelling) for spelling in spellings)

        self._files = {name: counts for name, counts in self._files.items() if exists(name)}

    def to_bytes(self) -> bytes:
        """One entry a line, sorted, so that the file diffs and merges well."""
        entries = ",".join(
            "\n    " + json.dumps({"path": name, **identity._asdict(), "count": count})
            for name, counts in sorted(self._files.items())
            for identity, count in sorted(counts.items())
        )
        return f'{{\n  "version": {VERSION},\n  "findings": [{entries}\n  ]\n}}\n'.encode()

    @classmethod
    def read(cls, path: Path) -> Baseline:
        baseline = cls(path)
        try:
            for number, entry in enumerate(_entries(path.read_bytes()), start=1):
                baseline._add(number, entry)
        except FileNotFoundError:
            raise UsageError(f"{path}: no such baseline; --write-baseline creates it") from None
        except OSError as problem:
            raise UsageError(f"{path}: cannot be read: {problem.strerror}") from problem
        except (UsageError, UnreadableSource) as problem:
            raise UsageError(f"{path}: {problem}") from problem
        return baseline

    def _add(self, number: int, entry: object) -> None:
        match entry:
            case {
                "path": str(name),
                "code": str(code),
                "scope": str(scope),
                "statement": str(statement),
                "count": int(count),
            } if count > 0:
                counts = self._files.setdefault(unicodedata.normalize("NFC", name), Counter())
                counts[Identity(code, scope, statement)] += count
            case _:
                raise UsageError(
                    f"entry {number} needs the strings path, code, scope and statement, "
                    "and a positive whole count"
                )

    def _name(self, path: Path) -> str:
        # One spelling on every system: macOS may decompose accents, and folders may be links.
        real = os.path.join(os.path.realpath(path.parent), path.name)
        relative = os.path.relpath(real, os.path.realpath(self.path.parent))
        return unicodedata.normalize("NFC", relative.replace(os.sep, "/"))


def _entries(data: bytes) -> list[object]:
    text = decode_as(data, "utf-8-sig")
    if not text.strip():
        return []
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as problem:
        hint = "; it holds a merge conflict" if "\n<<<<<<< " in text else ""
        raise UsageError(f"the baseline is not valid JSON: {problem}{hint}") from problem
    match document:
        case {"version": int(version), "findings": list(entries)} if version == VERSION:
            return entries
        case {"version": int(version)} if version != VERSION:
            raise UsageError(f"the baseline has version {version}; this devlint reads {VERSION}")
    raise UsageError("not a devlint baseline: it needs a whole 'version' and a list of 'findings'")


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16]
