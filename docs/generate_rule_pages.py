"""Writes docs/rules/ from the rule files. Run it after adding or changing a rule."""

from __future__ import annotations

from pathlib import Path

from devlint.catalogue import all_rules
from devlint.output.rule_page import rule_page

FOLDER = Path(__file__).parent / "rules"
_NOTICE = "<!-- Generated from rules/devlint_rules/ by docs/generate_rule_pages.py. -->\n\n"
_INDEX_HEAD = """\
# Rules

Every rule is on by default. `devlint rule CODE` prints the same pages.

| Code | Name | Reports | Fix |
|---|---|---|---|
"""


def pages() -> dict[str, str]:
    """The text of every page, by file name."""
    texts = {f"{rule.name}.md": rule_page(rule) for rule in all_rules()}
    texts["README.md"] = _INDEX_HEAD + "".join(
        f"| {rule.code} | [{rule.name}]({rule.name}.md) | {rule.summary.replace('|', '&#124;')} "
        f"| {'yes' if rule.fix else 'no'} |\n"
        for rule in all_rules()
    )
    return {name: _NOTICE + text for name, text in texts.items()}


def main() -> None:
    wanted = pages()
    FOLDER.mkdir(exist_ok=True)
    for page in FOLDER.glob("*.md"):
        if page.name not in wanted:
            page.unlink()
    for name, text in wanted.items():
        (FOLDER / name).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
