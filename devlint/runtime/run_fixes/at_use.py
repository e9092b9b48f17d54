"""Moves a tensor where it is used: to the tensor that it meets, or to the CPU for NumPy."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import libcst as cst

from devlint.findings import Edit
from devlint.runtime.faults import Argument, Fault, Line, Sight
from devlint.runtime.run_fixes import variables
from devlint.runtime.source_tree import SourceTree, called_name

Mender = Callable[[SourceTree, Line, Sequence[Fault]], list[Edit]]
_ATOMS = (cst.Name, cst.Attribute, cst.Call, cst.Subscript)
_SHORTEST_LIMIT, _LONGEST_LIMIT = 88, 120
_LOOPS = (cst.For, cst.While)
_OWN_SCOPES = (cst.BaseComp, cst.Lambda, cst.IfExp, cst.BooleanOperation)


def edits(tree: SourceTree, line: Line, faults: Sequence[Fault]) -> list[Edit]:
    fault = faults[0]
    sights = [each.sight for each in faults if each.sight]
    node = tree.operation_at(line, sights[0].operation)
    if node is None:
        return []
    if fault.category == "numpy-on-gpu":
        return _before_numpy(tree, node, sights[0])
    stray = fault.operands[0]
    # A module's weights move with the module. Between a test and the project, a move would
    # hide the fault of whichever made the tensor.
    if len(fault.operands) < 2 or stray.is_weight or stray.in_test_code != fault.in_test_code:
        return []
    moved = _stray(tree, node, sights[0])
    if moved is None or _is_written(tree, node, moved) or _may_be_no_tensor(tree, moved):
        return []
    device = _destination(tree, node, sights, fault.operands[1].device)
    return [] if device is None else _move(tree, moved, device)


def _expression(node: cst.CSTNode, argument: Argument, sight: Sight) -> cst.CSTNode | None:
    """The part of `node` that gave `argument`."""
    found: cst.CSTNode | None = None
    if isinstance(node, cst.Call):
        found = _call_argument(node, argument)
    elif argument.position in (-1, 0):
        sides = _sides(node)
        is_reflected = sight.operation.startswith("__r") and sight.operation != "__rshift__"
        found = sides[(argument.position == 0) != is_reflected] if sides else None
    if argument.element is None or found is None:
        return found
    if isinstance(node, cst.Subscript):
        index = node.slice[argument.element].slice if argument.element < len(node.slice) else None
        return index.value if isinstance(index, cst.Index) and len(node.slice) > 1 else None
    if not isinstance(found, cst.List | cst.Tuple):
        return None
    is_plain = all(isinstance(each, cst.Element) for each in found.elements)
    return found.elements[argument.element].value if is_plain else None


def _sides(node: cst.CSTNode) -> tuple[cst.CSTNode, cst.CSTNode] | None:
    if isinstance(node, cst.BinaryOperation):
        return node.left, node.right
    if isinstance(node, cst.AugAssign):
        return node.target, node.value
    if isinstance(node, cst.Comparison) and len(node.comparisons) == 1:
        is_membership = isinstance(node.comparisons[0].operator, cst.In | cst.NotIn)
        return None if is_membership else (node.left, node.comparisons[0].comparator)
    if isinstance(node, cst.Subscript):
        first = node.slice[0].slice
        return node.value, first.value if isinstance(first, cst.Index) else first
    return None


def _call_argument(call: cst.Call, argument: Argument) -> cst.CSTNode | None:
    if argument.position == -1:
        return call.func.value if isinstance(call.func, cst.Attribute) else None
    for position, each in enumerate(call.args):
        if each.star:
            break
        if each.keyword is None and position == argument.position:
            return each.value
    named = (a.value for a in call.args if a.keyword and a.keyword.value == argument.keyword)
    return next(named, None)


def _assigned_value(tree: SourceTree, node: cst.CSTNode) -> cst.CSTNode | None:
    """For the subscript in `rows[index] = value`."""
    target = tree.parent(node)
    statement = tree.parent(target) if isinstance(target, cst.AssignTarget) else None
    return statement.value if isinstance(statement, cst.Assign) else None


def _operand(
    tree: SourceTree, node: cst.CSTNode, argument: Argument, sight: Sight
) -> cst.CSTNode | None:
    if isinstance(node, cst.Subscript) and argument.position == 1:
        return _assigned_value(tree, node)
    # `sum(tensors)` is a call of `sum` in the text, and one of `add` to torch.
    if isinstance(node, cst.Call) and sight.callee != "__call__":
        name = called_name(node)
        if sight.callee != name and not sight.callee.endswith(f"_{name}"):
            return None
    return _expression(node, argument, sight)


def _stray(tree: SourceTree, node: cst.CSTNode, sight: Sight) -> cst.CSTNode | None:
    found = (_operand(tree, node, each, sight) for each in sight.arguments if each.is_stray)
    return next(filter(None, found), None)


def _is_written(tree: SourceTree, node: cst.CSTNode, operand: cst.CSTNode) -> bool:
    """A write to a moved copy would be lost."""
    if isinstance(node, cst.AugAssign):
        return operand is node.target
    if isinstance(node, cst.Subscript):
        above = tree.parent(node)
        is_target = isinstance(above, cst.AssignTarget | cst.AugAssign) and above.target is node
        return is_target and operand is node.value
    if not isinstance(node, cst.Call):
        return False
    above = tree.parent(operand)
    if isinstance(above, cst.Arg) and above.keyword and above.keyword.value == "out":
        return True
    first = node.args[0].value if node.args else None
    is_receiver = isinstance(node.func, cst.Attribute) and operand is node.func.value
    is_function = tree.code(node.func).startswith(("torch.", "nn.", "F.", "init."))
    in_place = called_name(node).endswith("_") and (
        is_receiver or (is_function and operand is first)
    )
    # A call whose result is dropped, such as a collective, is there for what it writes.
    is_dropped = isinstance(tree.parent(node), cst.Expr) and not called_name(node).endswith("_")
    return in_place or (is_dropped and "dist" in tree.code(node.func))


def _may_be_no_tensor(tree: SourceTree, node: cst.CSTNode) -> bool:
    return variables.is_variable(node) and variables.may_be_no_tensor(tree, tree.code(node), node)


def _destination(
    tree: SourceTree, node: cst.CSTNode, sights: Sequence[Sight], device: str
) -> str | None:
    """Another operand's device, or else one that is in sight."""
    partners = [a for a in sights[0].arguments if a.device == device and not a.is_stray]
    found = [
        operand
        for argument in sorted(partners, key=lambda each: not each.has_dimensions)
        if (operand := _operand(tree, node, argument, sights[0])) is not None
    ]
    for operand in found:
        if variables.is_variable(operand) and not _may_be_no_tensor(tree, operand):
            return f"{tree.code(operand)}.device"
    return variables.device_in_sight(
        tree, node, (s.at_use for s in sights), next(iter(found), None)
    )


def _followed_by(tree: SourceTree, node: cst.CSTNode, text: str) -> list[Edit]:
    if tree.code(node).endswith(text):  # An earlier round did this, and it did not help.
        return []
    if isinstance(node, _ATOMS):
        return [tree.after(node, text)]
    if isinstance(node, cst.BaseExpression) and node.rpar:
        return [tree.after(node.rpar[-1], text)]
    return [tree.before(node, "("), tree.after(node, f"){text}")]


def _move(tree: SourceTree, moved: cst.CSTNode, device: str) -> list[Edit]:
    """In place, unless the line would get too long and the move can have a line of its own."""
    lines, text = tree.document.lines, f".to({device})"
    longest = max(map(len, tree.document.text.split("\n")))
    limit = min(max(longest, _SHORTEST_LIMIT), _LONGEST_LIMIT)
    is_too_long = len(lines[tree.range(moved).end.line]) + len(text) > limit
    if is_too_long and (statement := _last_statement_to_use(tree, moved)) is not None:
        start, name = tree.range(statement).start, tree.code(moved)
        own = f"{lines[start.line][: start.column]}{name} = {name}{text}"
        above = start.line - 1
        while lines[above].lstrip().startswith("#"):
            above -= 1
        return [] if lines[above] == own else [Edit(above + 1, 1, above + 1, 1, f"{own}\n")]
    return _followed_by(tree, moved, text)


def _last_statement_to_use(tree: SourceTree, name: cst.CSTNode) -> cst.CSTNode | None:
    """If `name` is a local that nothing else will read, so that it may be bound anew."""
    body, above = tree.body_around(name), list(tree.ancestors(name))
    statement = next((each for each in above if isinstance(each, cst.BaseStatement)), None)
    if not isinstance(statement, cst.SimpleStatementLine) or len(statement.body) > 1:
        return None
    is_conditional = any(isinstance(each, _OWN_SCOPES) for each in above)
    if not isinstance(name, cst.Name) or body is tree.module or is_conditional:
        return None
    others = [each for each in variables.mentions(tree, body, name.value) if each is not name]
    loops = [each for each in above if isinstance(each, _LOOPS)]
    is_local = any(isinstance(tree.parent(each), cst.AssignTarget | cst.Param) for each in others)
    is_last = all(tree.precedes(each, statement) for each in others)
    is_fresh = not loops or all(loops[0] in tree.ancestors(each) for each in others)
    return statement if is_local and is_last and is_fresh else None


def _before_numpy(tree: SourceTree, node: cst.CSTNode, sight: Sight) -> list[Edit]:
    if not isinstance(node, cst.Call) or _result_is_written(tree, node):
        return []
    if called_name(node) == "numpy" and isinstance(node.func, cst.Attribute):
        return _followed_by(tree, node.func.value, ".cpu()")
    # A call whose result is dropped, or that has `out`, writes to an array.
    if isinstance(tree.parent(node), cst.Expr) and tree.code(node.func).startswith(
        ("np.", "numpy.")
    ):
        return []
    given = [each.value for each in node.args if not each.star]
    if any(each.keyword and each.keyword.value == "out" for each in node.args):
        return []
    found = [each for each in given if tree.code(each) in sight.names]
    moved = found[0] if found else _stray(tree, node, sight)
    return (
        []
        if moved is None or _may_be_no_tensor(tree, moved)
        else _followed_by(tree, moved, ".cpu()")
    )


def _result_is_written(tree: SourceTree, call: cst.Call) -> bool:
    """On the CPU the array shares the tensor's memory, and a copy from a GPU would not."""

    def is_written(node: cst.CSTNode) -> bool:
        above = tree.parent(node)
        while isinstance(above, cst.Subscript) and above.value is node:
            node, above = above, tree.parent(above)
        is_assigned = isinstance(above, cst.AssignTarget) and isinstance(node, cst.Subscript)
        return is_assigned or (isinstance(above, cst.AugAssign) and above.target is node)

    statement = tree.parent(call)
    targets = statement.targets if isinstance(statement, cst.Assign) else ()
    uses = (
        use
        for each in targets
        if variables.is_variable(each.target)
        for use in variables.mentions(tree, tree.body_around(call), tree.code(each.target))
    )
    return any(map(is_written, (call, *uses)))
