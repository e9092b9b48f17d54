"""Keeps the engine's results between runs as packed JSON. Any fault in the cache is a miss."""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import json
import os
import sys
import zlib
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from devlint import __version__
from devlint.driver.discovery import absolute
from devlint.findings import Edit, Finding, Fix, Related
from devlint.project.files import project_root
from devlint.project.footprints import Footprint
from devlint.settings import Settings
from devlint.source.document import Document

_MARKERS = {
    ".gitignore": "*\n",
    "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n",
}


@dataclass(frozen=True)
class Analysis:
    """What the engine made of one text, before settings and suppressions have their say."""

    findings: tuple[Finding, ...]
    footprint: Footprint | None = None
    """What else the findings depend on; None if nothing."""
    may_hold_suppressions: bool = False
    """Stored so that a cached run need not search every clean file for comments."""
    is_readable: bool = True
    """False if none of the text could be analysed."""


class Cache:
    """One file per entry, replaced whole, so that concurrent runs need no lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def analysis(self, path: Path, document: Document, settings: Settings) -> Analysis | None:
        stored = self._get(str(path), _inputs(document, settings))
        return None if stored is None else _decode(path, stored)

    def keep(self, path: Path, document: Document, settings: Settings, analysis: Analysis) -> None:
        self._put(str(path), _inputs(document, settings), _encode(analysis))

    def _get(self, name: str, inputs: bytes) -> Any:
        """What this build of devlint last put under `name`, if it had the same `inputs`."""
        try:
            with open(self._entry(name), "rb", buffering=0) as file:
                seal, _, payload = file.read().partition(b"\n")
        except OSError:
            return None
        is_sound = seal == _seal(name, inputs, payload)
        return json.loads(zlib.decompress(payload)) if is_sound else None

    def _put(self, name: str, inputs: bytes, value: Any) -> None:
        payload = zlib.compress(json.dumps(value, separators=(",", ":")).encode(), 3)
        entry = self._entry(name)
        partial = Path(f"{entry}.{os.getpid()}")
        try:
            if not partial.parent.is_dir():
                self._create(partial.parent)
            partial.write_bytes(_seal(name, inputs, payload) + b"\n" + payload)
            partial.replace(entry)
        except OSError:
            with contextlib.suppress(OSError):
                partial.unlink()

    def _entry(self, name: str) -> str:
        # Two installations, such as a hook's and the developer's, must not evict each other.
        digest = _digest(__file__, sys.version, name).hexdigest()[:32]
        return os.path.join(self._folder, __version__, digest)

    def _create(self, version_folder: Path) -> None:
        # A folder with other things in it must not be hidden from git and from backups.
        is_ours = not self._folder.exists() or not any(self._folder.iterdir())
        version_folder.mkdir(parents=True, exist_ok=True)
        for name, content in _MARKERS.items():
            ((self._folder if is_ours else version_folder) / name).write_text(content, "ascii")


def chosen_cache(folder: str | None = None) -> Cache | None:
    """The one in `folder`, else where the environment says, else in the current project."""
    if os.environ.get("DEVLINT_NO_CACHE"):
        return None
    if chosen := folder or os.environ.get("DEVLINT_CACHE_DIR"):
        return Cache(absolute(chosen))
    return Cache(project_root(Path.cwd() / "any.py") / ".devlint_cache")


def _digest(*parts: str) -> hashlib._Hash:
    return hashlib.sha1("\0".join(parts).encode("utf-8", "surrogatepass"), usedforsecurity=False)


def _inputs(document: Document, settings: Settings) -> bytes:
    # A file counts by its code alone, so that running a notebook again keeps its entry.
    return _digest(repr(settings), *document.programs).digest()


def _seal(name: str, inputs: bytes, payload: bytes) -> bytes:
    """Covers the payload too, so that a damaged entry reads as a stale one."""
    digest = _digest(_installed_code(), name, "")
    digest.update(inputs + payload)
    return digest.hexdigest().encode()


@cache
def _installed_code() -> str:
    """Changes whenever the engine, a rule or the parser does, even in an editable install."""
    files: list[str] = []
    for package in ("devlint", "devlint_rules", "libcst"):
        spec = importlib.util.find_spec(package)
        if spec is None or spec.origin is None:
            continue
        if package == "libcst":
            files.append(spec.origin)
            continue
        for folder, _, names in os.walk(os.path.dirname(spec.origin)):
            files += (os.path.join(folder, name) for name in names if name.endswith(".py"))
    stamps = ((file, os.stat(file)) for file in sorted(files))
    return _digest(*(f"{file} {s.st_size} {s.st_mtime_ns}" for file, s in stamps)).hexdigest()


def _encode(analysis: Analysis) -> dict[str, Any]:
    # A file-wide fix is carried by every finding that it mends; store it once.
    fixes = {id(finding.fix): finding.fix for finding in analysis.findings if finding.fix}
    numbers = {key: number for number, key in enumerate(fixes)}
    return {
        "footprint": analysis.footprint,
        "may_hold_suppressions": analysis.may_hold_suppressions,
        "is_readable": analysis.is_readable,
        "fixes": [astuple(fix) for fix in fixes.values()],
        "findings": [
            {
                **vars(finding),
                "path": None,
                "related": [{**vars(each), "path": str(each.path)} for each in finding.related],
                "fix": numbers.get(id(finding.fix)),
            }
            for finding in analysis.findings
        ],
    }


def _decode(path: Path, stored: dict[str, Any]) -> Analysis:
    fixes = [
        Fix(title, safety, tuple(Edit(*edit) for edit in edits))
        for title, safety, edits in stored["fixes"]
    ]
    for fields in stored["findings"]:
        fields["path"] = path
        fields["related"] = tuple(
            Related(**{**each, "path": Path(each["path"])}) for each in fields["related"]
        )
        fields["fix"] = None if fields["fix"] is None else fixes[fields["fix"]]
    findings = tuple(Finding(**fields) for fields in stored["findings"])
    return Analysis(
        findings, stored["footprint"], stored["may_hold_suppressions"], stored["is_readable"]
    )
