"""The docs agree with the product."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_page_has_text_and_its_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text("utf-8"))
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert re.search("(?m)^# ", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("start", ["devlint docs/", "devlint verify "])
def test_readme_shows_what_the_command_prints(start):
    readme = (ROOT / "README.md").read_text("utf-8")
    command, shown = re.search(rf"(?s)```console\n\$ ({start}[^\n]*)\n(.*?)```", readme).groups()
    if "verify" in start:
        pytest.importorskip("torch")
        command = command.replace("verify", "verify --backend virtual")
    done = subprocess.run(
        [sys.executable, "-m", *command.split()], cwd=ROOT, capture_output=True, text=True
    )
    # The first line of `verify` names the installed torch.
    wanted = [line for line in shown.splitlines() if not line.startswith(("...", "back end:"))]
    printed = iter(line.rstrip() for line in done.stdout.splitlines())
    assert len(wanted) > 4
    assert [line for line in wanted if line not in printed] == []
