"""Counts how many device bugs that maintainers fixed are found in the commit before the fix.

    python benchmarks/recall.py [TEXT ...]

It prints each miss, and the share found for each kind of bug. With TEXT, it takes only the
repositories with that in their name.
"""

from __future__ import annotations

import csv
import json
import subprocess
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import sources

BUGS = Path(__file__).with_name("recall_sites.tsv")
SHORT_SPAN = 10


def is_found(bug: Mapping[str, str], project: Path) -> bool:
    """By the rule for its kind or, if it spans few lines, by any error."""
    command = [sys.executable, "-m", "devlint", "check", "--output-format=json", bug["path"]]
    done = subprocess.run(command, cwd=project, capture_output=True)
    if done.returncode not in (0, 1):
        sys.exit(f"devlint failed on {bug['source']}: {done.stderr.decode(errors='replace')}")
    lines = range(int(bug["first_line"]), int(bug["last_line"]) + 1)
    return any(
        found["rule"] == bug["kind"] or (found["severity"] == "error" and len(lines) <= SHORT_SPAN)
        for found in json.loads(done.stdout)
        if found["line"] in lines
    )


def main() -> None:
    parser = sources.command_line(__doc__)
    options = parser.parse_args()
    with BUGS.open(newline="", encoding="utf-8") as table:
        listed = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    bugs = [bug for bug in listed if any(text in bug["source"] for text in options.texts or [""])]
    if not bugs:
        parser.error(f"no source in {BUGS.name} matches")

    found: Counter[str] = Counter()
    for bug in bugs:
        try:
            project = sources.project(bug["source"], options.folder, options.git_url)
        except subprocess.CalledProcessError:
            sys.exit(f"{bug['source']} could not be downloaded")
        if is_found(bug, project):
            found[bug["kind"]] += 1
        else:
            print(f"missed: {bug['source']} {bug['path']}:{bug['first_line']} {bug['fault']}")
    print("\n| Kind | Bugs | Found |\n|---|---|---|")
    for kind, count in Counter(bug["kind"] for bug in bugs).most_common():
        print(f"| {kind} | {count} | {found[kind]} |")
    print(f"| all | {len(bugs)} | {found.total()} |")


if __name__ == "__main__":
    main()
