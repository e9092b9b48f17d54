"""`python -m devlint.runtime.validation`, run from the root of a checkout."""

from __future__ import annotations

import argparse
import math
import os
import signal
import sys
import textwrap
import time
from collections import Counter
from pathlib import Path

from devlint.runtime.scenario import CannotRun
from devlint.runtime.validation import table, workers
from devlint.runtime.validation.jobs import all_jobs
from devlint.runtime.validation.records import Record, Result

_DEADLINES = {"cuda": 540.0, "virtual": math.inf}
_MOST_JOBS = 16
"""By default. Each holds a CUDA context, which takes some hundred MB of the GPU."""
_REPEATED_WIDTH = 300


def _parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m devlint.runtime.validation",
        description="Run the fixtures and probes, write a record, and update the table in docs/.",
    )
    add = parser.add_argument
    add("--backend", choices=["cuda", "virtual"], default="cuda", help="(default: cuda)")
    add("--python", default=sys.executable, metavar="PATH", help="the interpreter that has torch")
    add(
        "--jobs",
        type=int,
        default=min(_MOST_JOBS, os.cpu_count() or 1),
        metavar="N",
        help=f"runs at once (default: one for each core, up to {_MOST_JOBS})",
    )
    add(
        "--deadline",
        type=float,
        metavar="SECONDS",
        help=f"stop after this long (default: {_DEADLINES['cuda']:g} on cuda, inf on virtual)",
    )
    add("--record", type=Path, metavar="FILE", help="write the record here, and leave docs/ alone")
    add("--only", default="", metavar="TEXT", help="run those with TEXT in their name; no record")
    add("--table", action="store_true", help="run nothing; update the table from the records")
    options = parser.parse_args(argv)
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    if options.deadline is None:
        options.deadline = _DEADLINES[options.backend]
    if not options.deadline > 0:
        parser.error("--deadline must be a positive number of seconds")
    return options


def _say(text: str) -> None:
    print(text, flush=True)


def _show(result: Result, detail: str | None) -> None:
    below = f"\n{'':11}{detail}" if detail else ""
    _say(f"{result.outcome:10} {result.name}  {result.scenario}{below}")


def _summarise(record: Record) -> None:
    """Briefly, since the end of a log may be all that is seen of it."""
    faults = [
        result
        for result in record.results
        if result.outcome in ("failed", "unfinished") and result.detail != workers.NOT_REACHED
    ]
    if faults:
        _say("\nWhat went wrong:")
    for result in faults:
        _show(result, textwrap.shorten(result.detail or "", _REPEATED_WIDTH))
    counts = Counter(result.outcome for result in record.results)
    _say(
        f"{record.backend} back end, torch {record.torch}: {counts['passed']} passed, "
        f"{counts['failed']} failed, {counts['not run']} not run, {counts['unfinished']} unfinished"
    )


def _update_table() -> None:
    table.PAGE.write_text(table.page_with_current_table(Path()), encoding="utf-8")


def _validate(options: argparse.Namespace) -> int:
    deadline = time.monotonic() + options.deadline
    jobs = [job for job in all_jobs(table.FIXTURES) if options.only in job.name]
    if not jobs:
        raise CannotRun(f"no fixture or probe has {options.only!r} in its name")
    host = workers.examine(options.backend, options.python, deadline)
    record = host.blank_record(jobs)
    mock = record.backend == "cuda" and not record.real_hardware
    into_docs = not (options.record or options.only or mock)
    path = table.RECORDS / record.file_name if into_docs else options.record
    machine = f"{record.gpu_count} x {record.gpu_model}" if record.gpu_count else "virtual GPUs"
    _say(f"{len(jobs)} to run, {options.jobs} at once, on {machine}")
    if options.record:
        record.write(options.record)  # A path that cannot be written shows before any run.
    try:
        for position, result in workers.results(jobs, host, options.jobs, deadline):
            record.results[position] = result
            if path:
                record.write(path)
            _show(result, result.detail)
        if any(result.detail == workers.NOT_REACHED for result in record.results):
            _say(f"Stopped at the deadline of {options.deadline:g} s.")
    finally:
        _summarise(record)
    if mock:
        _say("These GPUs do not compute, so this is no evidence from real hardware.")
    if into_docs:
        record.write(path)
        _update_table()
        _say(f"Wrote {path} and updated {table.PAGE}.")
    return int(mock or any(r.outcome in ("failed", "unfinished") for r in record.results))


def main(argv: list[str] | None = None) -> int:
    options = _parse(argv)
    try:
        if not table.FIXTURES.is_dir():
            raise CannotRun(f"{table.FIXTURES} not found; run this in a checkout of devlint")
        if options.table:
            _update_table()
            return 0
        return _validate(options)
    except (CannotRun, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
