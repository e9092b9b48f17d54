import runpy
from pathlib import Path
from textwrap import dedent

import pytest

import devlint
from devlint.catalogue import all_rules

GENERATOR = Path(__file__).parents[2] / "docs" / "generate_rule_pages.py"
each_rule = pytest.mark.parametrize("rule", all_rules(), ids=lambda rule: rule.name)


def test_the_pages_are_current():
    generator = runpy.run_path(str(GENERATOR))
    written = {page.name: page.read_text("utf-8") for page in generator["FOLDER"].glob("*.md")}
    assert written == generator["pages"](), "run: python docs/generate_rule_pages.py"


@each_rule
def test_the_bad_example_gets_the_finding(real, rule):
    findings = devlint.lint_source(dedent(rule.bad), path="example.py")
    assert (rule.code, rule.name) in {(finding.code, finding.rule) for finding in findings}


@each_rule
def test_the_good_example_gets_no_finding(real, rule):
    assert devlint.lint_source(dedent(rule.good), path="example.py") == []
