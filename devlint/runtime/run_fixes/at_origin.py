"""Gives a tensor its device where it is made."""

from __future__ import annotations

from collections.abc import Sequence

import libcst as cst

from devlint.findings import Edit
from devlint.runtime.faults import Fault, Line
from devlint.runtime.run_fixes.variables import device_in_sight
from devlint.runtime.source_tree import SourceTree, called_name

_TAKES_NO_DEVICE = ("from_numpy", "frombuffer")


def edits(tree: SourceTree, line: Line, faults: Sequence[Fault]) -> list[Edit]:
    stray = faults[0].operands[0]
    call = tree.operation_at(line, stray.operation)
    if not isinstance(call, cst.Call) or not stray.is_direct or len(faults[0].operands) < 2:
        return []
    device = device_in_sight(tree, call, (f.sight.at_origin for f in faults if f.sight))
    if device is None:
        return []
    if stray.how == "current":
        return _instead_of_bare_cuda(tree, call, device)
    # Through an alias, a partial or `**options`, the call may be another, or have a device.
    if not stray.lacks_device or called_name(call) != stray.operation:
        return []
    keywords = {each.keyword.value for each in call.args if each.keyword}
    if "out" in keywords or any(each.star == "**" for each in call.args):
        return []
    if "requires_grad" in keywords:  # A move would give a tensor that is no leaf.
        return [] if "generator" in keywords else [_keyword(tree, call, device)]
    is_legacy = stray.operation.endswith("Tensor") or stray.operation in _TAKES_NO_DEVICE
    if is_legacy or stray.is_random:  # A draw stays on the CPU, and so gives the same numbers.
        return [tree.after(call, f".to({device})")]
    return [_keyword(tree, call, device)]


def _keyword(tree: SourceTree, call: cst.Call, device: str) -> Edit:
    if not call.args:
        return _replace(tree, call, 1, f"device={device})")
    last = call.args[-1]
    start = tree.range(last).start
    indent = tree.document.lines[start.line][: start.column]
    if isinstance(last.comma, cst.Comma) and not indent.strip():
        following = tree.range(last).end.line + 1
        if tree.range(call).end.line >= following:
            return Edit(following, 1, following, 1, f"{indent}device={device},\n")
    return tree.after(last, f", device={device}")


def _instead_of_bare_cuda(tree: SourceTree, call: cst.Call, device: str) -> list[Edit]:
    if isinstance(call.func, cst.Attribute) and tree.code(call).endswith(".cuda()"):
        return [_replace(tree, call, len("cuda()"), f"to({device})")]
    return [
        _replace(tree, each.value, len('"cuda"'), device)
        for each in call.args
        if tree.code(each.value) in ('"cuda"', "'cuda'")
    ]


def _replace(tree: SourceTree, node: cst.CSTNode, count: int, text: str) -> Edit:
    """The last `count` characters of `node`."""
    end = tree.range(node).end
    return Edit(end.line, end.column + 1 - count, end.line, end.column + 1, text)
