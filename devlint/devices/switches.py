"""Settings that look like a choice of the CPU, which the program gives no way to make."""

from __future__ import annotations

from devlint.devices.applications import is_in_application, program_files
from devlint.devices.options import Option, option_at, own_flags
from devlint.ir.definitions import Module
from devlint.ir.terms import Attribute, Call, Collection, Const, Item, Name, Param, Term
from devlint.project.callers import arguments_for
from devlint.project.names import api, last_name
from devlint.project.resolve import constant, leaves, only
from devlint.torch_api import cuda
from devlint.torch_api.frameworks import SETTINGS_READERS

_MAX_FILES_READ = 24


def is_fixed_on(switch: Term) -> bool:
    """Only an edit of the source could change it, and any line can be edited."""
    options = [option_at(leaf) for leaf in leaves(switch)]
    if options and all(option and option.is_always_on for option in options):
        return True
    module, name = switch.run.module, last_name(switch)
    if isinstance(switch, Name) and is_in_application(module):
        return constant(switch) is True and not _replaces_its_globals(module)
    if not isinstance(switch, Item) or not name:
        return False
    home = _home_of_table(switch)
    if not is_in_application(module) and not (home and _is_internal(home)):
        return False
    files = program_files(module) + (program_files(home) if home else [])
    written = [only(value) for each in files for value in _entries(each, name)]
    return (
        bool(written)
        and all(isinstance(value, Const) and value.value is True for value in written)
        and not any(flag.name == name for each in files for flag in own_flags(each))
        and not any(map(_reads_settings, files))
    )


def is_counted_from_hardware(count: Option) -> bool:
    """Whether a number of GPUs is only ever what `device_count()` gives."""
    term, module = count.term, count.term.run.module
    if count.is_flag:
        return False
    if isinstance(term, Param):
        given = arguments_for(term)
    else:
        project = module.project
        paths = project.search.containing(count.name)
        files = [project.module(path, module) for path in paths[:_MAX_FILES_READ]]
        if any(flag.name == count.name for each in files for flag in own_flags(each)):
            return False
        given = [
            store.value
            for each in files
            for run in each.runs(count.name)
            for store in run.stores
            if isinstance(store.target, Attribute | Item) and last_name(store.target) == count.name
        ]
    found = [leaf for value in given for leaf in leaves(value)]
    return bool(found) and all(isinstance(f, Call) and api(f) in cuda.DEVICE_COUNT for f in found)


def _replaces_its_globals(module: Module) -> bool:
    return any(api(call) in ("exec", "globals") for call in module.run.calls)


def _home_of_table(entry: Item) -> Module | None:
    """The file that makes the table, if it is a global one."""
    table = only(entry.base)
    return table.run.module if table and table.run.function is None else None


def _is_internal(home: Module) -> bool:
    """Whether a library keeps the file to itself, so that its users do not see those settings."""
    importers = home.project.search.importers(home.path)
    is_deep = home.project.files.is_in_a_package(home.path.parent)
    return is_deep and all(path.name != "__init__.py" for path in (home.path, *importers))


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
