"""The record of a validation run, and its file."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from devlint.runtime.observation import Backend
from devlint.runtime.scenario import CannotRun

FORMAT = 2
"""In format 1, `sha256` is of whole files, and no result has `used_gpu`."""
_READABLE = (1, FORMAT)


@dataclass(frozen=True)
class Result:
    name: str
    scenario: str
    sha256: str
    outcome: Literal["passed", "failed", "not run", "unfinished"]
    """`not run` is for what the host lacks, and `unfinished` for what was cut short."""
    detail: str | None
    used_gpu: bool | None = None


@dataclass(frozen=True)
class Record:
    format: int
    date: str
    backend: Backend
    real_hardware: bool
    gpu_model: str | None
    gpu_count: int
    driver: str | None
    torch: str
    python: str
    results: list[Result]

    @property
    def file_name(self) -> str:
        machine = f"{self.gpu_count}x {self.gpu_model}" if self.backend == "cuda" else "virtual"
        label = f"{machine} torch {self.torch.partition('+')[0]}"
        return re.sub(r"[^a-z0-9.]+", "-", label.lower()) + ".json"

    def write(self, path: Path) -> None:
        """Whenever the process is killed, `path` holds a whole record."""
        if path.exists() and not path.is_file():
            raise CannotRun(f"{path}: a record can only replace a regular file")
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{path.name}.tmp")
        draft.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")
        draft.replace(path)


def read(path: Path) -> Record:
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] not in _READABLE:
            raise CannotRun(
                f"{path}: record format {fields['format']}; the newest known is {FORMAT}"
            )
        return Record(**{**fields, "results": [Result(**entry) for entry in fields["results"]]})
    except (ValueError, KeyError, TypeError) as error:
        raise CannotRun(f"{path}: not a validation record ({error})") from None
