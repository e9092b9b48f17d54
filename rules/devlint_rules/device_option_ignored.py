"""GPU205: a device option is declared, and has no effect or cannot be turned off."""

from __future__ import annotations

from collections.abc import Iterator

from devlint.rulekit import (
    Draft,
    Module,
    Note,
    Related,
    Rule,
    error,
    is_for_torch,
    stuck_switches,
    text_switches,
    unused_flags,
)

_STUCK = {
    "bool": "`bool` of any text is True, so `{0} False` turns this on",
    "text": 'this flag gives text, and "False" is true, so `{0} False` turns it on',
    "default": "this is True with `{0}` and without it, so it cannot be turned off",
}


def check(module: Module) -> Iterator[Draft]:
    found = [
        error(
            flag.term,
            _STUCK[how].format(flag.label),
            *([(test, "it is tested here")] if test else []),
        )
        for flag, how, test in stuck_switches(module)
    ]
    for read, test, key in text_switches(module):
        notes: list[Note] = [(test, "it is tested here")] * (test is not read)
        notes += [Related(key.path, key.line, key.column, key.why_text)] if key else []
        message = 'this switch is text, and "false" and "0" are true, so they turn it on'
        found.append(error(read, message, *notes))
    for flag in unused_flags(module):
        message = f"{flag.label} reaches no placement, so the device is the same whatever it says"
        found.append(error(flag.term, message))
    yield from found if found and is_for_torch(module) else ()


RULE = Rule(
    code="GPU205",
    name="device-option-ignored",
    summary="A device option has no effect, or cannot be turned off",
    explanation="""\
The program offers a choice of device, and the user's answer is lost:

- The flag is never read, or only printed, or put into a variable that nothing uses.
- It has `type=bool`. argparse calls `bool("False")`, which is True.
- It is text, and its truth is tested: `"false"` is true. Text comes from a flag without a type, the
  environment, `configparser`, a quoted value in a YAML file, or a `no` that ruamel.yaml reads.
- It has `action="store_true"` and `default=True`, and no other flag turns it off.

An unread flag is not reported where the parsed options leave the file and the helpers that it
imports, where its help calls it unused or deprecated, or where another rule reports the line that
picks the device in its place.
""",
    bad="""\
import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--use-cuda", type=bool, default=True)
args = parser.parse_args()
rows = torch.ones(4, device="cuda" if args.use_cuda else "cpu")
""",
    good="""\
import argparse

import torch

parser = argparse.ArgumentParser()
parser.add_argument("--use-cuda", action=argparse.BooleanOptionalAction, default=True)
args = parser.parse_args()
rows = torch.ones(4, device="cuda" if args.use_cuda else "cpu")
""",
    check=check,
    precedence=1,
)
