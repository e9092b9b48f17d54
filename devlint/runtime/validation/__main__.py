"""`python -m devlint.runtime.validation`, run from the root of a checkout."""

from __future__ import annotations

import argparse
import os
import sys
from collections import Counter
from pathlib import Path

from devlint.runtime.scenario import CannotRun
from devlint.runtime.validation import records, table


def _parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m devlint.runtime.validation",
        description="Run the fixtures and probes, write a record, and update the table in docs/.",
    )
    add = parser.add_argument
    add("--backend", choices=["cuda", "virtual"], default="cuda", help="(default: cuda)")
    add("--python", default=sys.executable, metavar="PATH", help="the interpreter that has torch")
    add("--jobs", type=int, default=min(4, os.cpu_count() or 1), metavar="N", help="runs at once")
    add("--record", type=Path, metavar="FILE", help="write the record here, and leave docs/ alone")
    add("--only", default="", metavar="TEXT", help="run those with TEXT in their name; no record")
    add("--table", action="store_true", help="run nothing; update the table from the records")
    options = parser.parse_args(argv)
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    return options


def _show(result: records.Result) -> None:
    detail = f"\n         {result.detail}" if result.detail else ""
    print(f"{result.outcome:8} {result.name}  {result.scenario}{detail}\n", end="", flush=True)


def _update_table() -> None:
    table.PAGE.write_text(table.page_with_current_table(Path()), encoding="utf-8")


def _validate(options: argparse.Namespace) -> int:
    jobs = [job for job in records.all_jobs(table.FIXTURES) if options.only in job.name]
    if not jobs:
        raise CannotRun(f"no fixture or probe has {options.only!r} in its name")
    record = records.validate(jobs, options.backend, options.python, options.jobs, _show)
    counts = Counter(result.outcome for result in record.results)
    print(
        f"{record.backend} back end, torch {record.torch}: {counts['passed']} passed, "
        f"{counts['failed']} failed, {counts['not run']} not run"
    )
    mock = record.backend == "cuda" and not record.real_hardware
    if mock:
        print("These GPUs do not compute, so this is no evidence from real hardware.")
    if options.record:
        record.write(options.record)
    elif not options.only and not mock:
        record.write(table.RECORDS / record.file_name)
        _update_table()
        print(f"Wrote {table.RECORDS / record.file_name} and updated {table.PAGE}.")
    return 1 if counts["failed"] or mock else 0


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
    sys.exit(main())
