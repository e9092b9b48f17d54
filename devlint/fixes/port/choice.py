"""The one choice of a device that every ported file makes in the same way."""

from __future__ import annotations

import re
from typing import Any

from devlint.devices.without_cuda import is_the_helper, targets_mps
from devlint.findings import Edit
from devlint.fixes.device_text import DeviceText
from devlint.fixes.edits import edit, free_name, import_block, visible_value
from devlint.ir.definitions import Function, Module
from devlint.ir.memo import remembered
from devlint.ir.terms import Imported, Term
from devlint.project.names import definition_of, qualified
from devlint.project.requirements import oldest_torch
from devlint.torch_api.portability import FIRST_WITH_ACCELERATOR, HELPER

# A function, and `device_count`: a variable set by `is_available()` would start CUDA on import,
# before the program sets CUDA_VISIBLE_DEVICES or forks.
_TEMPLATE = '''\
def {name}(wanted=None):
\0"""The wanted GPU or the current one; on a host without CUDA, {otherwise}."""
\0if {torch}.cuda.device_count():  # Unlike is_available(), this does not start CUDA.
\0\0return {torch}.device("cuda" if wanted is None else wanted)
{rest}'''
_CPU = '\0return {torch}.device("cpu")'
_MPS = '\0return {torch}.device("mps" if {torch}.backends.mps.is_available() else "cpu")'
_ACCELERATOR = (
    "\0return {torch}.accelerator.current_accelerator(check_available=True) "
    'or {torch}.device("cpu")'
)
_MAY_NEED_IT = re.compile(r"cuda|nccl|device|\.to\(")


def picked(at: Term, wanted: str = "") -> DeviceText | None:
    """A call of the file's helper, with the edit that defines it."""
    module = at.run.module
    name = _helper_name(at)
    defined = definition_of(module.run.final.get(name))
    if isinstance(defined, Function):
        return DeviceText(f"{name}({wanted})", certain=False)
    torch = _torch_name(module)
    if torch is None and "torch" in module.run.final:
        return None
    lines = "" if torch else "import torch\n"
    return DeviceText(f"{name}({wanted})", False, imports=(_definition(module, name, lines),))


def rewritten_helper(function: Function) -> Edit:
    """For a file that was ported before MPS became a target."""
    fragment, node = function.parse()
    module = function.module
    return edit(module, *fragment.span(node), _helper_text(module, function.name))


def _helper_name(at: Term) -> str:
    module = at.run.module
    own = (name for name, value in module.run.final.items() if name.startswith(HELPER))
    for name in own:
        defined = definition_of(module.run.final[name])
        if is_the_helper(defined) and getattr(defined, "module", None) is module:
            return name
    starred = visible_value(at, HELPER)
    is_taken = starred is not None and not is_the_helper(definition_of(starred))
    return free_name(module, f"{HELPER}_here" if is_taken else HELPER)


def _torch_name(module: Module) -> str | None:
    imports = (
        name
        for name, value in module.run.final.items()
        if isinstance(value, Imported) and qualified(value) == "torch"
    )
    return min(imports, key=lambda name: name != "torch", default=None)


def _helper_text(module: Module, name: str) -> str:
    torch = _torch_name(module) or "torch"
    rest, otherwise = _CPU, "the CPU"
    if targets_mps(module) and oldest_torch(module) >= FIRST_WITH_ACCELERATOR:
        rest, otherwise = _ACCELERATOR, "its accelerator or the CPU"
    elif targets_mps(module):
        rest, otherwise = _MPS, "MPS or the CPU"
    text = _TEMPLATE.format(
        name=name, torch=torch, rest=rest.format(torch=torch), otherwise=otherwise
    )
    return text.replace("\0", indent_unit(module))


@remembered
def indent_unit(module: Module) -> str:
    found = re.search(r"^(?:def|class|if|for|with) .*:\n+([ \t]+)\S", module.syntax.text, re.M)
    return found[1] if found else "    "


def _definition(module: Module, name: str, imports: str) -> Edit:
    text, offset = module.syntax.text, _after_imports(module)
    rest = text[offset:].lstrip("\n")
    below = "\n" * max(2 - (len(text) - offset - len(rest)), 0)
    above = "\n\n" if offset or imports else ""
    return edit(module, offset, offset, f"{imports}{above}{_helper_text(module, name)}\n{below}")


def _after_imports(module: Module) -> int:
    """Below the last import that comes before any definition, and before any use of a device."""
    fragment, text = module.syntax.skeleton, module.syntax.text
    offset = import_block(module)[1]
    for line in fragment.tree.body:
        kind = type(line).__name__
        if kind in ("FunctionDef", "ClassDef"):
            break
        small: Any = line.body if kind == "SimpleStatementLine" else ()
        start, end = fragment.span(line)
        if small and all(type(each).__name__.startswith("Import") for each in small):
            offset = max(offset, text.find("\n", end) + 1 or len(text))
        elif start >= offset and _MAY_NEED_IT.search(text, start, end):
            break
    return offset
