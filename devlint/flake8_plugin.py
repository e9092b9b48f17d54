"""The flake8 plugin. flake8 imports it on every start, so the rest of devlint is imported late."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from devlint.driver.checker import Checker
    from devlint.driver.configuration import Configuration


class Plugin:
    """flake8 passes arguments by name, and runs a plugin once a file only if it takes `tree`."""

    def __init__(self, tree: ast.AST, lines: Sequence[str], filename: str) -> None:
        self._text = "".join(lines)
        self._filename = filename

    @staticmethod
    def parse_options(options: object) -> None:
        """Called at the start of each run."""
        _shared_by_run.cache_clear()

    def run(self) -> Iterator[tuple[int, int, str, type]]:
        from devlint.driver.discovery import Discovery, Target, absolute
        from devlint.driver.screening import unreadable
        from devlint.findings import UnreadableSource, internal_error
        from devlint.output.style import printable
        from devlint.settings import UsageError
        from devlint.source.document import document_from_text

        # A program that embeds flake8 may edit files between checks, with no new run to tell us.
        if "flake8.api.legacy" in sys.modules:
            _shared_by_run.cache_clear()
        path = absolute(self._filename)
        findings = []
        # An exception that left this method would end flake8's whole run.
        try:
            configuration, checker = _shared_by_run()
            if not Discovery(configuration, force_exclude=True).refuses(path):
                target = Target(path, configuration.for_file(path))
                findings = checker.check(target, document_from_text(path, self._text)).located()
        except (UsageError, UnreadableSource) as problem:
            findings = [unreadable(path, UnreadableSource(str(problem)))]
        except Exception as fault:
            findings = [unreadable(path, internal_error(fault))]
        for finding in findings:
            text = f"{finding.code} {printable(finding.message)}"
            yield finding.line, finding.column - 1, text, type(self)


@cache
def _shared_by_run() -> tuple[Configuration, Checker]:
    from devlint.driver.cache import chosen_cache
    from devlint.driver.checker import Checker
    from devlint.driver.configuration import Configuration

    # flake8 applies `noqa` itself, so that its `--disable-noqa` works.
    return Configuration(), Checker(chosen_cache(), obey_noqa=False)
