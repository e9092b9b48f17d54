"""`devlint rule`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

from devlint.catalogue import all_rules
from devlint.cli.terminal import emit
from devlint.driver.selection import unknown_rule
from devlint.output.rule_page import rule_page
from devlint.settings import UsageError


def explain(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="devlint rule", description="Explain a rule, or list them all."
    )
    parser.add_argument("rule", nargs="?", metavar="CODE|NAME", help="such as GPU102 or bare-cuda")
    wanted: str | None = parser.parse_args(argv).rule
    if wanted is None:
        width = max(len(rule.name) for rule in all_rules())
        lines = (f"{rule.code}  {rule.name:{width}}  {rule.summary}\n" for rule in all_rules())
        emit(sys.stdout, "".join(lines))
        return 0
    for rule in all_rules():
        if wanted.upper() == rule.code or wanted.lower() == rule.name:
            emit(sys.stdout, rule_page(rule))
            return 0
    raise UsageError(unknown_rule(wanted))
