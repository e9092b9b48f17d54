"""The labelled programs: `tests/fixtures` holds those that run, and `cases` the rest.

A case is a file or a folder under its rule's name. Each finding has a marker on its line, such as
`# expect: GPU101 warning, GPU301 error safe`, whose third word is the safety of the fix, if there
is one. `<file>.fixed.py` is what `--fix --unsafe-fixes` makes of a file that it changes.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from devlint import Finding

FOLDERS = (Path(__file__).parents[1] / "fixtures", Path(__file__).parent / "cases")
MARKER = re.compile(r"  # expect: (.*)")
_ENTRY = re.compile(r"(GPU\d{3}) (error|warning)(?: (safe|unsafe))?")
_LABELS = re.compile(r'\A""".*?"""|^# (?:fails|works|needs)\b[^\n]*', re.DOTALL | re.MULTILINE)

Label = tuple[str, int, str, str, str]
"""The file, line, code, severity and the fix's safety, which is empty without a fix."""


@dataclass(frozen=True)
class Program:
    path: Path

    @property
    def rule(self) -> str:
        return self.path.parent.name

    @property
    def name(self) -> str:
        return f"{self.rule}/{self.path.stem}"

    @property
    def is_silent(self) -> bool:
        return self.path.name.startswith("ok_")

    @property
    def files(self) -> dict[str, Path]:
        if not self.path.is_dir():
            # A neutral name, since names such as `test_cuda.py` tell the linter something.
            return {"program.py": self.path}
        found = sorted(path for path in self.path.rglob("*.py") if not _is_twin(path))
        return {path.relative_to(self.path).as_posix(): path for path in found}

    @property
    def texts(self) -> dict[str, str]:
        return {name: path.read_text("utf-8") for name, path in self.files.items()}

    @property
    def twins(self) -> dict[str, str]:
        paths = {name: twin_of(path) for name, path in self.files.items()}
        return {name: path.read_text("utf-8") for name, path in paths.items() if path.exists()}

    @property
    def expected(self) -> list[Label]:
        found = []
        for name, text in self.texts.items():
            for number, line in enumerate(text.split("\n"), start=1):
                marker = MARKER.search(line)
                for entry in marker[1].split(", ") if marker else ():
                    match = _ENTRY.fullmatch(entry)
                    if match is None:
                        raise ValueError(f"{self.files[name]}:{number}: bad marker {entry!r}")
                    found.append((name, number, match[1], match[2], match[3] or ""))
        return sorted(found)

    def stage(self, folder: Path, change: Callable[[str], str] = str) -> Path:
        """Copy the case into a project of its own, so that no other case is evidence."""
        write(folder, {name: change(text) for name, text in self.texts.items()})
        configurations = {path.relative_to(self.path): path for path in self.path.rglob("*.yaml")}
        write(folder, {name: path.read_text("utf-8") for name, path in configurations.items()})
        settings = self.path / "pyproject.toml"
        write(folder, {settings.name: settings.read_text("utf-8") if settings.exists() else ""})
        return folder


def twin_of(path: Path) -> Path:
    return path.with_suffix(".fixed.py")


def _is_twin(path: Path) -> bool:
    return path.name.endswith(".fixed.py")


def write(folder: Path, texts: dict[str, str]) -> None:
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def unlabelled(text: str) -> str:
    """The same lines without the words of the labels, which could get a file past the triage."""
    return _LABELS.sub(lambda match: "\n" * match[0].count("\n"), MARKER.sub("", text))


def labels(findings: Iterable[Finding], root: Path) -> list[Label]:
    return sorted(
        (
            found.path.relative_to(root).as_posix(),
            found.line,
            found.code,
            found.severity,
            found.fix.safety if found.fix else "",
        )
        for found in findings
    )


PROGRAMS = [
    Program(path)
    for folder in FOLDERS
    for path in sorted(folder.glob("*/*"))
    if "__pycache__" not in path.parts and not _is_twin(path)
]
