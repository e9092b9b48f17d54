"""A fault in one rule, or in working out one fix, costs a file nothing else."""

from dataclasses import replace

import pytest

from devlint import fix_source, lint_source
from devlint.catalogue import all_rules

SOURCE = """\
import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = torch.nn.Linear(2, 2).to(device)
print(net(torch.ones(2)))
print(net(torch.zeros(2)))
print(torch.ones(2, device=device).numpy())
"""


def fail(*_):
    raise IndexError


def with_check(monkeypatch, code, wrap):
    rules = [replace(r, check=wrap(r.check)) if r.code == code else r for r in all_rules()]
    monkeypatch.setattr("devlint.driver.engine.all_rules", lambda: rules)


def summary(findings):
    return [(found.line, found.code, found.fix is not None) for found in findings]


def test_other_rules_still_report_and_fix(monkeypatch):
    with_check(monkeypatch, "GPU504", lambda check: fail)
    findings = lint_source(SOURCE)
    assert summary(findings) == [(1, "GPU901", False), (5, "GPU501", True), (6, "GPU501", True)]
    assert "IndexError" in findings[0].message
    assert "GPU504 is incomplete" in findings[0].message
    assert fix_source(SOURCE).fixed.count("device=device") == 3


def test_a_fault_in_a_fix_costs_only_that_fix(monkeypatch):
    def first_fix_fails(check):
        return lambda module: (
            replace(report, fix=fail) if number == 0 else report
            for number, report in enumerate(check(module))
        )

    with_check(monkeypatch, "GPU501", first_fix_fails)
    assert summary(lint_source(SOURCE)) == [
        (5, "GPU501", False),
        (5, "GPU901", False),
        (6, "GPU501", True),
        (7, "GPU504", True),
    ]


@pytest.mark.parametrize("stars", ["*rest", "*rest, **named"])
def test_a_layer_that_is_called_with_only_stars(stars):
    findings = lint_source(
        "import torch\n"
        "def export(device, *rest, **named):\n"
        "    net = torch.nn.Linear(2, 2).to(device)\n"
        f"    net({stars})\n"
        "    return net(torch.ones(2))\n"
    )
    assert summary(findings) == [(5, "GPU501", True)]
