"""Switches for the GPU that are on, and that a program gives no way to turn off."""

from __future__ import annotations

from devlint.analysis.applications import is_in_application, program_files
from devlint.analysis.definitions import Module
from devlint.analysis.names import api, last_name
from devlint.analysis.options import option_at, own_flags
from devlint.analysis.resolve import constant, leaves, only
from devlint.analysis.tables.frameworks import SETTINGS_READERS
from devlint.analysis.terms import Collection, Const, Item, Name, Term


def is_fixed_on(switch: Term) -> bool:
    """Only an edit of the source could change it, and any line can be edited."""
    options = [option_at(leaf) for leaf in leaves(switch)]
    if options and all(option and option.is_always_on for option in options):
        return True
    module, name = switch.run.module, last_name(switch)
    if not isinstance(switch, Name | Item) or not name or not is_in_application(module):
        return False
    if isinstance(switch, Name):
        is_replaced = any(api(call) in ("exec", "globals") for call in module.run.calls)
        return constant(switch) is True and not is_replaced
    files = program_files(module)
    written = [only(value) for each in files for value in _entries(each, name)]
    return (
        bool(written)
        and all(isinstance(value, Const) and value.value is True for value in written)
        and not any(flag.name == name for each in files for flag in own_flags(each))
        and not any(map(_reads_settings, files))
    )


def _entries(module: Module, key: str) -> list[Term]:
    runs = module.runs(key)
    tables = (term for run in runs for term in run.terms if isinstance(term, Collection))
    return [
        *(store.value for run in runs for store in run.stores if _is_entry(store.target, key)),
        *(
            item
            for table in tables
            for name, item in zip(table.keys, table.items, strict=False)
            if constant(name) == key
        ),
    ]


def _is_entry(target: Term, key: str) -> bool:
    return isinstance(target, Item) and last_name(target) == key


def _reads_settings(module: Module) -> bool:
    return any(api(call).startswith(SETTINGS_READERS) for call in module.calls("(?i:load)"))
