"""What a function's text shows of a variable, beyond the values that the run happened to see."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

import libcst as cst

from devlint.runtime.faults import Anchor
from devlint.runtime.source_tree import SourceTree

_NO_TENSOR = re.compile(r"\b(None|Optional|int|float|bool|Number|ndarray|list|List|Sequence)\b")
_SPELLINGS = {"tensor": "{}.device", "device": "{}", "module": "next({}.parameters()).device"}


def is_variable(node: cst.CSTNode) -> bool:
    """Whether evaluating it once more is harmless."""
    return isinstance(node, cst.Name) or (
        isinstance(node, cst.Attribute) and is_variable(node.value)
    )


def mentions(tree: SourceTree, top: cst.CSTNode, name: str) -> Iterator[cst.CSTNode]:
    for node in tree.within(top):
        above = tree.parent(node)
        is_label = (isinstance(above, cst.Attribute) and above.attr is node) or (
            isinstance(above, cst.Arg) and above.keyword is node
        )
        if is_variable(node) and not is_label and tree.code(node) == name:
            yield node


def _parameter(body: cst.CSTNode, name: str) -> cst.Param | None:
    if not isinstance(body, cst.FunctionDef):
        return None
    listed = (*body.params.posonly_params, *body.params.params, *body.params.kwonly_params)
    return next((each for each in listed if each.name.value == name), None)


def _is_plain_literal(tree: SourceTree, value: cst.CSTNode | None) -> bool:
    if isinstance(value, cst.IfExp):
        return _is_plain_literal(tree, value.body) or _is_plain_literal(tree, value.orelse)
    if isinstance(value, cst.UnaryOperation):
        value = value.expression
    is_constant = isinstance(value, cst.Name) and value.value in ("None", "True", "False")
    return is_constant or isinstance(value, cst.BaseNumber)


def may_be_no_tensor(tree: SourceTree, name: str, site: cst.CSTNode) -> bool:
    """Whether another run could bring None or a number here, on which `.to` would raise."""
    body = tree.body_around(site)
    tests = (n.test for n in tree.within(body) if isinstance(n, cst.If | cst.IfExp | cst.Assert))
    if any(tree.precedes(test, site) and any(mentions(tree, test, name)) for test in tests):
        return False
    if (parameter := _parameter(body, name)) is not None:
        annotation = tree.code(parameter.annotation.annotation) if parameter.annotation else ""
        if _is_plain_literal(tree, parameter.default) or _NO_TENSOR.search(annotation):
            return True
    classes = (each for each in tree.ancestors(site) if isinstance(each, cst.ClassDef))
    for node in mentions(tree, next(classes, body) if "." in name else body, name):
        statement = tree.parent(node)
        if isinstance(statement, cst.AssignTarget):
            statement = tree.parent(statement)
        if _is_plain_literal(tree, getattr(statement, "value", None)) and isinstance(
            statement, cst.Assign | cst.AnnAssign
        ):
            return True
    return False


def _bound_names(tree: SourceTree, target: cst.CSTNode) -> set[str]:
    if isinstance(target, cst.Tuple | cst.List):
        return {name for each in target.elements for name in _bound_names(tree, each.value)}
    return {target.value} if isinstance(target, cst.Name) else set()


def _targets(node: cst.CSTNode) -> list[cst.CSTNode]:
    if isinstance(node, cst.Assign):
        return [each.target for each in node.targets]
    if isinstance(node, cst.AnnAssign | cst.For | cst.CompFor):
        return [node.target]
    return [node.name] if isinstance(node, cst.AsName) else []


def _is_bound(tree: SourceTree, name: str, site: cst.CSTNode) -> bool:
    """On every path to `site`: a parameter, a name from outside, or one bound in a block above."""
    body, above = tree.body_around(site), list(tree.ancestors(site))
    binders = [
        node
        for node in tree.within(body)
        if any(name in _bound_names(tree, target) for target in _targets(node))
        and tree.body_around(node) is body
    ]
    if _parameter(body, name) or not binders:
        return True
    for binder in binders:
        if isinstance(binder, cst.For | cst.CompFor):
            block = binder.body if isinstance(binder, cst.For) else tree.parent(binder)
            if block in above and binder.iter not in (site, *above):
                return True
        elif tree.precedes(binder, site):
            blocks = (
                n for n in tree.ancestors(binder) if isinstance(n, cst.BaseSuite | cst.Module)
            )
            if next(blocks) in above:
                return True
    return False


def device_in_sight(
    tree: SourceTree,
    site: cst.CSTNode,
    sightings: Iterable[Sequence[Anchor]],
    near: cst.CSTNode | None = None,
) -> str | None:
    """The expression for the GPU that a person would write, of those that held at every fault.

    `near` is the operand that the stray tensor met.
    """
    first, *others = sightings
    common = set.intersection(*({a.name for a in each} for each in (first, *others)))
    body = tree.body_around(site)

    def rank(anchor: Anchor) -> int:
        root = anchor.name.partition(".")[0]
        is_parameter = _parameter(body, anchor.name) is not None
        is_local = body is tree.module or any(mentions(tree, body, root))
        preferences = [
            anchor.kind == "tensor" and anchor.is_related and is_parameter,
            anchor.kind == "device" and is_local and "." not in anchor.name,
            anchor.kind == "tensor" and near is not None and any(mentions(tree, near, anchor.name)),
            anchor.kind == "tensor" and is_parameter,
            anchor.kind == "tensor" and anchor.is_related and "." not in anchor.name,
            anchor.kind == "device" and is_local,
            anchor.kind == "tensor" and anchor.is_related,
            anchor.kind == "tensor",
            anchor.kind == "device",
            True,
        ]
        return preferences.index(True)

    for anchor in sorted((each for each in first if each.name in common), key=rank):
        is_certain = anchor.kind == "device" or not may_be_no_tensor(tree, anchor.name, site)
        if is_certain and _is_bound(tree, anchor.name.partition(".")[0], site):
            return _SPELLINGS[anchor.kind].format(anchor.name)
    return None
