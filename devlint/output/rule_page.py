"""A rule's documentation as Markdown, for `devlint rule`, SARIF help and the pages in docs/."""

from __future__ import annotations

from textwrap import dedent, fill

from devlint.catalogue import Rule


def rule_page(rule: Rule) -> str:
    sections = [
        f"# {rule.code} {rule.name}",
        rule.summary.rstrip(".") + ".",
        dedent(rule.explanation).strip(),
        "## Example",
        _code_block(rule.bad),
        "Write instead:",
        _code_block(rule.good),
        "## Fix",
        fill(
            " ".join((rule.fix or "This rule has no automatic fix.").split()),
            width=100,
            break_long_words=False,
            break_on_hyphens=False,
        ),
    ]
    return "\n\n".join(sections) + "\n"


def _code_block(code: str) -> str:
    return f"```python\n{dedent(code).strip()}\n```"
