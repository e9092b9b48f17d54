"""A function gets its errors whether or not anything runs it, and whatever would fail first."""

import pytest

HELPERS = """\
import torch
{imports}

def count(rows):
    return len(rows)


def shift(net, rows, device, fast=False):
    {first}
    net.to(device)
    if fast:
        return net(rows.cuda())
"""
PLAIN = HELPERS.format(imports="", first="pass")
SCRIPT = "import helpers\n\nprint(helpers.count([]))\n"


@pytest.mark.parametrize(
    "files",
    [
        {"helpers.py": PLAIN},
        {"helpers.py": PLAIN, "train.py": SCRIPT},
        {"helpers.py": PLAIN, "train.py": SCRIPT + "helpers.shift(*parts(), fast=False)\n"},
        {"helpers.py": PLAIN, "train.py": SCRIPT + "helpers.shift()\n"},
        {"helpers.py": HELPERS.format(imports="import train_utils", first=""), "train.py": SCRIPT},
        {"helpers.py": HELPERS.format(imports="", first="count()"), "train.py": SCRIPT},
        {"old/helpers.py": PLAIN, "helpers.py": "", "train.py": SCRIPT},
        {"kit/_inner/helpers.py": PLAIN, "kit/__init__.py": "", "kit/_inner/__init__.py": ""},
    ],
    ids=["alone", "uncalled", "ruled out", "misfit", "lost import", "dead end", "old", "private"],
)
def test_the_error_stays(errors, files):
    assert errors(files) == [(next(iter(files)), "GPU102")]
