"""The engine names no rule, and a rule sees only the rule kit."""

import ast
import re
import sys
from pathlib import Path

import pytest

from devlint import rulekit
from devlint.catalogue import all_rules
from devlint.fixes.forms import SafeForm
from devlint.runtime import bugs
from devlint.runtime.agent.categories import DEVICE_ERRORS

ROOT = Path(__file__).parents[2]
RULE_FILES = sorted((ROOT / "rules" / "devlint_rules").glob("[!_]*.py"))


def imports(path):
    """Each imported module with the names taken from it. A relative one starts with a dot."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from ((alias.name, []) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." * node.level + (node.module or ""), [alias.name for alias in node.names]


def test_each_rule_has_one_file_of_its_name():
    names = sorted(rule.name.replace("-", "_") for rule in all_rules())
    assert names
    assert sorted(path.stem for path in RULE_FILES) == names


@pytest.mark.parametrize("path", RULE_FILES, ids=lambda path: path.stem)
def test_a_rule_imports_only_the_rule_kit_and_the_standard_library(path):
    outside = [
        (module, names)
        for module, names in imports(path)
        if module.partition(".")[0] not in sys.stdlib_module_names
    ]
    assert {module for module, _ in outside} == {"devlint.rulekit"}
    assert {name for _, names in outside for name in names} <= set(rulekit.__all__)


def test_the_engine_names_no_rule_outside_help_text():
    named = []
    for path in sorted((ROOT / "devlint").rglob("*.py")):
        text = path.read_text("utf-8")
        help_lines = {
            line
            for node in ast.walk(ast.parse(text))
            if isinstance(node, ast.keyword) and node.arg in ("help", "epilog", "description")
            for line in range(node.lineno, node.end_lineno + 1)
        }
        named += [
            f"{path.relative_to(ROOT)}:{number}"
            for number, line in enumerate(text.split("\n"), start=1)
            if re.search(r"GPU\d{3}", line) and number not in help_lines
        ]
        assert not any(module.startswith("devlint_rules.") for module, _ in imports(path)), path
    assert named == []


def test_only_the_proofs_hand_out_a_safe_form():
    proofs = ROOT / "devlint" / "fixes" / "safe"
    named = {
        (path.parent == proofs, path.stem, form)
        for folder in ("devlint", "rules")
        for path in (ROOT / folder).rglob("*.py")
        for form in re.findall(r"SafeForm\.(\w+)", path.read_text("utf-8"))
    }
    assert named == {(True, form.name.lower(), form.name) for form in SafeForm}
    assert "SafeForm" not in rulekit.__all__


def test_each_fault_that_a_run_can_show_belongs_to_one_rule():
    causes = (bugs.NO_DEVICE_GIVEN, bugs.PLAIN_ATTRIBUTE, bugs.CURRENT_GPU)
    claimed = [kind for rule in all_rules() for kind in rule.faults]
    assert sorted(claimed) == sorted((*DEVICE_ERRORS, *causes))
