"""Says in words where a tensor or a module is, and why."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from devlint.devices.devices import Device, Where
from devlint.devices.value import Kind
from devlint.devices.whereabouts import Possibility, Whereabouts, whereabouts
from devlint.fixes.edits import focus
from devlint.ir.definitions import Module
from devlint.ir.terms import Call, Param, Term, shorten, written_parts
from devlint.project.classes import is_module_class, self_class
from devlint.project.resolve import leaves
from devlint.source.document import Document
from devlint.source.notebook import Notebook
from devlint.source.text import Lines
from devlint.torch_api.tensors import MOVES

if TYPE_CHECKING:
    from devlint.driver.engine import Analyser

_KINDS = {Kind.TENSOR: "Tensor", Kind.PARAMETER: "Parameter", Kind.MODULE: "Module"}
_DEVICES = {
    Where.CPU: "`cpu`",
    Where.DEFAULT: "`cpu`, the default device",
    Where.CURRENT: "`cuda`, the current GPU",
    Where.LOCAL_RANK: "the GPU of this process's local rank",
    Where.GLOBAL_RANK: "the GPU whose index is the global rank",
    Where.INVALID: "a device that torch does not accept",
    Where.NONE: "a device that devlint cannot work out",
    Where.UNKNOWN: "a device that devlint cannot work out",
}
_MOST_SHOWN = 5
_CODE_WIDTH = 60


class Place(NamedTuple):
    """A position as the user sees it, counted like those of a finding."""

    cell: int | None
    line: int
    column: int


class Hover(NamedTuple):
    start: Place
    end: Place
    markdown: str


def hover_in(analyser: Analyser, path: Path, document: Document, place: Place) -> Hover | None:
    if (position := _in_text(document, place)) is None:
        return None
    # Of a notebook's programs, only one has anything on a given line.
    programs = (lines for lines in map(Lines, document.programs) if lines[position[0]].strip())
    if (program := next(programs, None)) is None:
        return None

    def query(module: Module) -> Hover | None:
        found = whereabouts(module, program.offset(*position))
        if found is None:
            return None
        start, end = (_as_seen(document, *program.position(each)) for each in found.span)
        return Hover(start, end, _Wording(found, module, document).markdown())

    return analyser.inspect(path, program.text, query)


def _in_text(document: Document, place: Place) -> tuple[int, int] | None:
    line, column = place.line, place.column
    if isinstance(document, Notebook):
        cell = next((cell for cell in document.cells if cell.number == place.cell), None)
        if cell is None or line > len(cell.lines) or line - 1 in cell.plain.masked:
            return None
        line, column = cell.first_line + line - 1, column - cell.plain.margins[line - 1]
    return (line, column) if 1 <= column <= len(document.lines[line]) else None


def _as_seen(document: Document, line: int, column: int) -> Place:
    if not isinstance(document, Notebook):
        return Place(None, line, column)
    cell = next(cell for cell in reversed(document.cells) if cell.first_line <= line)
    return Place(cell.number, *cell.position(line, column))


class _Wording:
    def __init__(self, found: Whereabouts, module: Module, document: Document) -> None:
        self._found = found
        self._module = module
        self._document = document

    def markdown(self) -> str:
        kind = f"**{_KINDS[self._found.kind]}**"
        by_name = defaultdict(list)
        for each in self._found.possibilities:
            by_name[_name(each.device)].append(each)
        if len(by_name) == 1:
            ((name, ways),) = by_name.items()
            return "\n".join([f"{kind} on {name}", "", *self._bullets(ways)]).rstrip()
        lines = [f"{kind} on one of:", ""]
        for name, ways in list(by_name.items())[:_MOST_SHOWN]:
            lines.append(f"- {name}{'' if ways[1:] else self._condition(ways[0].device)}")
            lines += (f"  {bullet}" for bullet in self._bullets(ways))
        if len(by_name) > _MOST_SHOWN:
            lines.append(f"- and {len(by_name) - _MOST_SHOWN} more")
        return "\n".join(lines)

    def _bullets(self, ways: list[Possibility]) -> list[str]:
        reasons = dict.fromkeys(reason for each in ways for reason in self._reasons(each))
        return [f"- {reason}" for reason in reasons][:_MOST_SHOWN]

    def _condition(self, device: Device) -> str:
        known = {guard.test for guard in self._found.term.guards}
        outcomes = {
            f"{_code(guard.test)} is {'true' if guard.holds else 'false'}": None
            for guard in device.guards
            if guard.test not in known
        }
        return f", when {' and '.join(list(outcomes)[-2:])}" if outcomes else ""

    def _reasons(self, possibility: Possibility) -> Iterator[str]:
        device, call = possibility.device, possibility.placed_by
        source = device.option.term if device.option else device.source
        if device.where in (Where.UNKNOWN, Where.NONE):
            return
        if call is not None and _is_held(call, self._found.term):
            verb = "moves" if call.method in MOVES else "creates"
            yield f"{self._where(call)}: {_code(call)} {verb} it"
        elif call is not None:
            yield f"{self._where(call)}: it takes its device from {_code(call)}"
        if device.omitted:
            caller, param = device.omitted
            yield f"{self._where(caller)}: {_code(caller)} leaves {_code(param)} at its default"
        elif call is None or not any(source is part for part in written_parts(call)):
            yield f"{self._where(source)}: {_role(device, source)}"

    def _where(self, term: Term) -> str:
        module = term.run.module
        line, column = module.syntax.position(focus(term)[0])
        if module is not self._module:
            return f"`{os.path.relpath(module.path, self._module.path.parent)}`, line {line}"
        place = _as_seen(self._document, line, column)
        return f"Line {line}" if place.cell is None else f"Cell {place.cell}, line {place.line}"


def _name(device: Device) -> str:
    if device.where is Where.INDEX:
        return f"`cuda:{device.index}`"
    if device.where is Where.OTHER:
        return _code(device.source).replace('"', "").replace("'", "")
    if device.is_current:
        return "the device that the framework picks for this process"
    if _follows_the_module(device):
        return "the device of the module's parameters"
    return _DEVICES.get(device.where) or device.describe()


def _role(device: Device, source: Term) -> str:
    if device.is_batch:
        return f"{_code(source)} gives its batches there"
    if device.where is Where.DEFAULT:
        return f"{_code(source)} is given no device"
    if _follows_the_module(device):
        return f"{_code(source)} is wherever its user moved it, and `.to()` takes its layers along"
    if isinstance(source, Param):
        given = ", and may be on any device" if device.where is Where.SAME_AS else ""
        return f"{_code(source)} comes from the caller{given}"
    return f"{_code(source)} decides the device"


def _follows_the_module(device: Device) -> bool:
    if device.where is not Where.SAME_AS or device.path or not isinstance(device.source, Param):
        return False
    defined = self_class(device.source)
    return defined is not None and is_module_class(defined)


def _is_held(call: Call, term: Term) -> bool:
    """Whether the term is the call's own result, as opposed to something computed from it."""
    return any(getattr(leaf, "change", leaf).node is call.node for leaf in leaves(term))


def _code(term: Term) -> str:
    return f"`{shorten(term.text.replace('`', ''), _CODE_WIDTH)}`"
