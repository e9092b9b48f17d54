"""The docs agree with the product."""

import html
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_page_has_text_and_its_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text("utf-8"))
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert re.search("(?m)^# ", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_readme_shows_what_verify_prints(needs_torch):
    readme = (ROOT / "README.md").read_text("utf-8")
    command, shown = re.search(
        r"(?s)```console\n\$ (devlint verify [^\n]*)\n(.*?)```", readme
    ).groups()
    command = command.replace("verify", "verify --backend virtual")
    done = subprocess.run(
        [sys.executable, "-m", *command.split()], cwd=ROOT, capture_output=True, text=True
    )
    # The first line of `verify` names the installed torch.
    wanted = [line for line in shown.splitlines() if not line.startswith(("...", "back end:"))]
    printed = iter(line.rstrip() for line in done.stdout.splitlines())
    assert len(wanted) > 4
    assert [line for line in wanted if line not in printed] == []


def test_the_picture_shows_what_the_command_prints():
    drawn = re.findall(r"<text[^>]*>([^<]*)", (ROOT / "docs/terminal.svg").read_text("utf-8"))
    command = "devlint docs/example.py"
    done = subprocess.run(
        [sys.executable, "-m", *command.split()], cwd=ROOT, capture_output=True, text=True
    )
    shown = html.unescape("".join(drawn))
    assert "".join(shown.split()) == "".join(f"$ {command} {done.stdout}".split())


def test_the_rule_in_the_guide_works_once_it_is_in_the_folder(tmp_path):
    guide = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
    shutil.copytree(ROOT / "rules/devlint_rules", tmp_path / "devlint_rules")
    (tmp_path / "devlint_rules/example.py").write_text(
        re.search(r"(?s)```python\n(.*?)```", guide)[1]
    )
    program = (
        "from devlint import lint_source\n"
        "from devlint_rules.example import RULE\n"
        "print([[each.code for each in lint_source(text)] for text in (RULE.bad, RULE.good)])\n"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.strip() == "[['GPU399'], []]", done.stderr
