"""Runs every fixture and probe that a host can, and keeps the outcome as a record."""

from __future__ import annotations

import datetime
import json
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from devlint.runtime.observation import Backend
from devlint.runtime.runner import Runner
from devlint.runtime.scenario import CannotRun
from devlint.runtime.validation import fixtures, probes

FORMAT = 1


@dataclass(frozen=True)
class Result:
    name: str
    scenario: str
    sha256: str
    outcome: Literal["passed", "failed", "not run"]
    detail: str | None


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
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")


def read(path: Path) -> Record:
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] != FORMAT:
            raise CannotRun(f"{path}: record format {fields['format']}, where {FORMAT} is known")
        return Record(**{**fields, "results": [Result(**entry) for entry in fields["results"]]})
    except (ValueError, KeyError, TypeError) as error:
        raise CannotRun(f"{path}: not a validation record ({error})") from None


@dataclass(frozen=True)
class Job:
    name: str
    scenario: str
    sha256: str
    gpus: int
    needs: tuple[str, ...]
    check: Callable[[Runner], str | None]


def all_jobs(fixture_folder: Path) -> list[Job]:
    program = fixtures.digest(probes.PROGRAM.read_bytes())
    return [
        Job(
            fixture.name,
            case.declaration,
            fixture.digest,
            case.scenario.total_gpus,
            fixture.needs,
            partial(fixtures.check, fixture=fixture, case=case, fixed=fixture.twin),
        )
        for fixture in fixtures.discover(fixture_folder)
        for case in fixture.cases
    ] + [
        Job(
            f"probe {probe.number}",
            probe.name,
            program,
            probe.gpus,
            probe.needs,
            partial(probes.check, probe=probe),
        )
        for probe in probes.discover()
    ]


def perform(job: Job, runner: Runner, gpus: int | None) -> Result:
    result = partial(Result, job.name, job.scenario, job.sha256)
    if gpus is not None and job.gpus > gpus:
        return result("not run", f"needs {job.gpus} GPUs")
    if missing := runner.missing_packages(job.needs):
        return result("not run", f"needs {', '.join(missing)}")
    contradiction = job.check(runner)
    return result("passed" if contradiction is None else "failed", contradiction)


def validate(
    jobs: Sequence[Job],
    backend: Backend,
    python: str,
    workers: int,
    progress: Callable[[Result], None],
) -> Record:
    with ExitStack() as stack:
        first = stack.enter_context(Runner(backend, python))
        hardware = first.hardware if backend == "cuda" else None
        if hardware is not None and not hardware.gpus:
            cause = f" ({hardware.problem})" if hardware.problem else ""
            raise CannotRun(f"torch finds no real GPU here{cause}; --backend virtual needs none")
        own = threading.local()

        def work(job: Job) -> Result:
            if not hasattr(own, "runner"):
                own.runner = stack.enter_context(Runner(backend, python, warm=True))
                if hardware is not None:
                    own.runner.hardware = hardware
            result = perform(job, own.runner, None if hardware is None else len(hardware.gpus))
            progress(result)
            return result

        pool = ThreadPoolExecutor(workers)
        try:
            results = list(pool.map(work, jobs))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    return Record(
        format=FORMAT,
        date=datetime.date.today().isoformat(),
        backend=backend,
        real_hardware=hardware is not None and hardware.computes,
        gpu_model=", ".join(sorted({g["model"] for g in hardware.gpus})) if hardware else None,
        gpu_count=len(hardware.gpus) if hardware else 0,
        driver=hardware.driver if hardware else None,
        torch=first.torch_version,
        python=first.python_version,
        results=results,
    )
