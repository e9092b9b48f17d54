"""Lints pinned public code, draws a seeded sample of its findings, and compares it with labels.

    python benchmarks/accuracy.py [TEXT ...]

The sample has at most 8 errors from each project, and 40 warnings from all of them together. Test
files are left out. It prints each sampled finding that has no label, and the share that is true for
each rule. With TEXT, it takes only the sources with that in their name. Exits 1 if a label is
missing.
"""

from __future__ import annotations

import csv
import hashlib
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
ERRORS_OF_A_PROJECT = 8
WARNINGS = 40


class Site(NamedTuple):
    source: str
    path: str
    line: int
    column: int
    code: str
    severity: str


def _site(source: str, row: Mapping[str, str]) -> Site:
    place = row["path"], int(row["line"]), int(row["column"])
    return Site(source, *place, row["code"], row["severity"])


def read_labels() -> dict[Site, bool]:
    """For each site, whether the finding is true."""
    with SITES.open(newline="", encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    return {_site(row["source"], row): row["label"] == "true" for row in rows}


def findings(source: str, project: Path) -> Iterator[Site]:
    flags = ("--output-format=json", "--ignore=unreadable-file,unused-suppression")
    done = subprocess.run(
        [sys.executable, "-m", "devlint", "check", *flags], cwd=project, capture_output=True
    )
    if done.returncode not in (0, 1):
        sys.exit(f"devlint failed on {source}: {done.stderr.decode(errors='replace')}")
    found = json.loads(done.stdout)
    return (_site(source, each) for each in found if not TEST_FILE.search(each["path"]))


def drawn(sites: Iterable[Site], count: int) -> list[Site]:
    """By a hash of the place, so that one finding more or less leaves the rest of the draw."""
    return sorted(sites, key=lambda site: hashlib.sha256(repr(site[:4]).encode()).digest())[:count]


def sample(found: list[Site]) -> list[Site]:
    errors = [site for site in found if site.severity == "error"]
    by_project = (
        drawn((site for site in errors if site.source == source), ERRORS_OF_A_PROJECT)
        for source in dict.fromkeys(site.source for site in errors)
    )
    warnings = drawn((site for site in found if site.severity == "warning"), WARNINGS)
    return sorted([site for sites in by_project for site in sites] + warnings)


def print_table(found: list[Site], labelled: Mapping[Site, bool]) -> None:
    print("\n| Findings | Reported | Read | True |\n|---|---|---|---|")
    for severity in ("error", "warning"):
        codes = Counter(site.code for site in found if site.severity == severity)
        for code, count in (*sorted(codes.items()), ("All", codes.total())):
            own = (s for s in labelled if s.severity == severity and code in ("All", s.code))
            verdicts = [labelled[site] for site in own]
            print(f"| {code} {severity}s | {count} | {len(verdicts)} | {sum(verdicts)} |")


def main() -> int:
    parser = sources.command_line(__doc__)
    parser.add_argument("--sources", type=Path, default=SOURCES, help="lists the projects")
    options = parser.parse_args()
    lines = options.sources.read_text("utf-8").splitlines()
    listed = [line for line in lines if line and not line.startswith("#")]
    chosen = [each for each in listed if any(text in each for text in options.texts or [""])]
    if not chosen:
        parser.error(f"no source in {options.sources.name} matches")

    found: list[Site] = []
    for source in chosen:
        try:
            found += findings(source, sources.project(source, options.folder, options.git_url))
        except subprocess.CalledProcessError:
            sys.exit(f"{source} could not be downloaded")
    labels, sampled = read_labels(), sample(found)
    for site in sampled:
        if site not in labels:
            print("no label", *site, sep="\t")
    print_table(found, {site: labels[site] for site in sampled if site in labels})
    return int(not labels.keys() >= set(sampled))


if __name__ == "__main__":
    sys.exit(main())
