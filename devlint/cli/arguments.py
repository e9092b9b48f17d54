"""The flags of `devlint check`, and how they override settings."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

from devlint import __version__
from devlint.cli.batch import DEFAULT_TIMEOUT
from devlint.driver.discovery import absolute
from devlint.findings import Severity
from devlint.output import FORMATS
from devlint.settings import Settings, suggestion

_COMMANDS = """\
Find and fix device-handling bugs in PyTorch code.

commands:
  check [PATH ...]   check files and folders (the default command)
  rule [CODE|NAME]   explain a rule, or list them all
  server             serve an editor, over the Language Server Protocol
  run                run a script on real or simulated GPUs and watch its devices
  verify             prove findings and their fixes by running the program

`devlint COMMAND --help` describes the other commands."""

_EXIT_STATUS = (
    "exit status: 0 nothing left to report, 1 findings remain, 2 bad usage, settings or path"
)


@dataclass(frozen=True)
class Options:
    paths: list[str]
    fix: bool
    diff: bool
    unsafe_fixes: bool | None
    select: list[str] | None
    ignore: list[str]
    min_severity: Severity | None
    target: list[str] | None
    config: str | None
    isolated: bool
    exclude: list[str]
    force_exclude: bool
    stdin_filename: str | None
    output_format: str
    statistics: bool
    exit_zero: bool
    exit_non_zero_on_fix: bool
    baseline: str | None
    no_baseline: bool
    write_baseline: bool
    jobs: int | None
    timeout: int | None
    no_cache: bool
    cache_dir: str | None

    @property
    def reads_stdin(self) -> bool:
        return self.paths == ["-"] or self.stdin_filename is not None

    def override(self, settings: Settings) -> Settings:
        if self.select is not None:
            settings = replace(settings, select=tuple(self.select), ignore=())
        if self.target is not None:
            settings = replace(settings, targets=tuple(self.target))
        if self.unsafe_fixes is not None:
            settings = replace(settings, unsafe_fixes=self.unsafe_fixes)
        if self.baseline is not None or self.no_baseline:
            settings = replace(
                settings, baseline=absolute(self.baseline) if self.baseline else None
            )
        return replace(
            settings,
            ignore=(*settings.ignore, *self.ignore),
            min_severity=self.min_severity or settings.min_severity,
        )


def parse(argv: Sequence[str]) -> Options:
    parser = _parser()
    # Split by hand, because `parse_intermixed_args` mishandles "--" before Python 3.12.
    end = argv.index("--") if "--" in argv else len(argv)
    namespace, unknown = parser.parse_known_intermixed_args(list(map(_unlike_a_flag, argv[:end])))
    if unknown:
        flags = (word.rstrip(",") for word in parser.format_help().split() if word[:2] == "--")
        parser.error(f"unknown flag {unknown[0]}{suggestion(unknown[0], flags)}")
    namespace.paths = [*namespace.paths, *argv[end + 1 :]]
    options = Options(**vars(namespace))
    if conflict := _conflict(options):
        parser.error(conflict)
    return options


def _unlike_a_flag(word: str) -> str:
    """pre-commit appends file names with no "--", even one such as `-draft.py`."""
    is_file = word.startswith("-") and "." in word and os.path.isfile(word)
    return f"./{word}" if is_file else word


def _conflict(options: Options) -> str | None:
    if ("-" in options.paths or options.reads_stdin) and options.paths not in ([], ["-"]):
        return "standard input cannot be checked together with paths"
    if options.write_baseline and (
        options.fix or options.diff or options.reads_stdin or options.no_baseline
    ):
        return "--write-baseline does not go with --fix, --diff, --no-baseline or standard input"
    if options.statistics and options.output_format not in ("full", "concise", "json"):
        return f"--statistics has no {options.output_format} form; use full, concise or json"
    if options.select == []:
        return "--select needs at least one rule"
    if options.target == []:
        return "--target needs 'cpu' or 'mps'"
    return None


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="devlint",
        usage="devlint [check] [OPTIONS] [PATH ...]",
        description=_COMMANDS,
        epilog=_EXIT_STATUS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="files and folders (default: .); - reads stdin"
    )
    parser.add_argument("-V", "--version", action="version", version=f"devlint {__version__}")

    add = parser.add_argument_group("fixing").add_argument
    add("--fix", action="store_true", help="apply safe fixes")
    add("--diff", action="store_true", help="print what --fix would change, and write nothing")
    add(
        "--unsafe-fixes",
        action=argparse.BooleanOptionalAction,
        help="include fixes that may change behaviour",
    )

    add = parser.add_argument_group("rules and settings").add_argument
    for flag, default, help_text in (
        ("--select", None, "run only these codes, prefixes or names, separated by commas"),
        ("--ignore", [], "do not report these"),
    ):
        add(flag, type=_words, action="extend", default=default, metavar="RULES", help=help_text)
    add("--min-severity", choices=get_args(Severity), help="'error' hides warnings")
    add(
        "--target",
        type=_words,
        action="extend",
        metavar="HOSTS",
        help="the program must also run without CUDA: cpu, mps, or both, separated by a comma",
    )
    add("--config", metavar="FILE", help="use this settings file for every file")
    add("--isolated", action="store_true", help="do not look for settings files")

    add = parser.add_argument_group("files").add_argument
    add(
        "--exclude",
        type=_words,
        action="extend",
        default=[],
        metavar="PATTERNS",
        help="also skip these, in .gitignore syntax, separated by commas",
    )
    add("--force-exclude", action="store_true", help="apply excludes to named paths too")
    add("--stdin-filename", metavar="PATH", help="check standard input as if saved at PATH")

    add = parser.add_argument_group("output").add_argument
    add("--output-format", choices=FORMATS, default="full", help="default: full")
    add("--statistics", action="store_true", help="count findings by rule instead of listing them")
    add("--exit-zero", action="store_true", help="exit 0 even if findings remain")
    add("--exit-non-zero-on-fix", action="store_true", help="exit 1 if a file was changed")

    add = parser.add_argument_group("baseline").add_argument
    add("--baseline", metavar="FILE", help="report only findings that FILE does not hold")
    add("--no-baseline", action="store_true", help="disregard the baseline in the settings")
    add("--write-baseline", action="store_true", help="accept the present findings")

    add = parser.add_argument_group("speed").add_argument
    add("-j", "--jobs", type=_positive, metavar="N", help="processes (default: up to one per core)")
    add(
        "--timeout",
        type=_positive,
        metavar="SECONDS",
        help=f"give up on a file after this long (default in large runs: {DEFAULT_TIMEOUT})",
    )
    add("--no-cache", action="store_true", help="neither read nor write the cache")
    add("--cache-dir", metavar="FOLDER", help="default: .devlint_cache in the current project")
    return parser
