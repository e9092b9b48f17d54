"""Lints pinned public code, and compares the errors with a stored list of model-labelled sites.

    python benchmarks/accuracy.py [TEXT ...]

It prints the errors that a change added, the sites that it removed, and the precision of each
rule. With TEXT, it takes only the sources with that in their name. Exits 1 if an error has no
label or a labelled bug is no longer found. Test files are left out.
"""

from __future__ import annotations

import csv
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import sources

SOURCES = Path(__file__).with_name("accuracy_sources.txt")
SITES = Path(__file__).with_name("accuracy_sites.tsv")
TEST_FILE = re.compile(r"(^|/)(tests?/|test_[^/]*$|conftest\.py$)|_test\.py$")


class Site(NamedTuple):
    source: str
    path: str
    line: int
    column: int
    code: str

    def __str__(self) -> str:
        return f"{self.source} {self.path}:{self.line}:{self.column} {self.code}"


def read_labels() -> dict[Site, bool]:
    """For each site, whether it is a bug."""
    with SITES.open(newline="", encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    return {_site(row["source"], row): row["label"] == "bug" for row in rows}


def _site(source: str, row: Mapping[str, str]) -> Site:
    return Site(source, row["path"], int(row["line"]), int(row["column"]), row["code"])


def errors(source: str, project: Path) -> Iterator[tuple[Site, str]]:
    flags = ("--output-format=json", "--min-severity=error", "--ignore=unreadable-file")
    done = subprocess.run(
        [sys.executable, "-m", "devlint", "check", *flags], cwd=project, capture_output=True
    )
    if done.returncode not in (0, 1):
        sys.exit(f"devlint failed on {source}: {done.stderr.decode(errors='replace')}")
    for found in json.loads(done.stdout):
        if not TEST_FILE.search(found["path"]):
            yield _site(source, found), found["message"]


def print_precision(read: Iterable[tuple[Site, bool]]) -> None:
    counts = Counter((code, is_bug) for site, is_bug in read for code in (site.code, "all"))
    print("\n| Rule | Errors | Bugs | Precision |\n|---|---|---|---|")
    for code in sorted({code for code, _ in counts}):
        bugs, total = counts[code, True], counts[code, True] + counts[code, False]
        print(f"| {code} | {total} | {bugs} | {bugs / total:.0%} |")


def main() -> int:
    parser = sources.command_line(__doc__)
    options = parser.parse_args()
    listed = re.sub("#.*", "", SOURCES.read_text("utf-8")).split()
    chosen = [name for name in listed if any(text in name for text in options.texts or [""])]
    if not chosen:
        parser.error(f"no source in {SOURCES.name} matches")

    labels = {site: is_bug for site, is_bug in read_labels().items() if site.source in chosen}
    found: dict[Site, str] = {}
    for source in chosen:
        try:
            project = sources.project(source, options.folder, options.git_url)
        except subprocess.CalledProcessError:
            sys.exit(f"{source} could not be downloaded")
        found.update(errors(source, project))

    added, removed = sorted(found.keys() - labels.keys()), sorted(labels.keys() - found.keys())
    for site in added:
        print(f"added, not yet read: {site} {found[site]}")
    for site in removed:
        print(f"{'bug no longer found' if labels[site] else 'false alarm gone'}: {site}")
    print_precision((site, labels[site]) for site in found if site in labels)
    return int(bool(added) or any(labels[site] for site in removed))


if __name__ == "__main__":
    sys.exit(main())
