"""The half of the interpreter that turns expressions into terms."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import libcst as cst

from devlint.ir.definitions import Function
from devlint.ir.terms import (
    Argument,
    Attribute,
    Binding,
    Call,
    Collection,
    Const,
    Defined,
    Either,
    Element,
    Format,
    Guard,
    Guards,
    Item,
    Jump,
    Name,
    Operation,
    Point,
    Run,
    Store,
    Term,
    Unbound,
    path_of,
)

_KEYWORDS = {"None": None, "True": True, "False": False}
_OPERATORS = {
    "Add": "+", "Subtract": "-", "Multiply": "*", "Divide": "/", "FloorDivide": "//",
    "Modulo": "%", "Power": "**", "MatrixMultiply": "@", "BitAnd": "&", "BitOr": "|",
    "BitXor": "^", "LeftShift": "<<", "RightShift": ">>", "Minus": "-", "Plus": "+",
    "BitInvert": "~", "Not": "not", "And": "and", "Or": "or", "Equal": "==", "NotEqual": "!=",
    "LessThan": "<", "LessThanEqual": "<=", "GreaterThan": ">", "GreaterThanEqual": ">=",
    "In": "in", "NotIn": "not in", "Is": "is", "IsNot": "is not",
}  # fmt: skip
_COLLECTIONS = {
    cst.List: "list", cst.ListComp: "list", cst.Tuple: "tuple", cst.Set: "set",
    cst.SetComp: "set", cst.GeneratorExp: "generator",
}  # fmt: skip


def operator_text(operator: cst.CSTNode) -> str:
    return _OPERATORS[type(operator).__name__.removesuffix("Assign")]


class Evaluator:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.point = Point(run)
        self.variables: dict[str, Term] = {}
        self._dotted: dict[str, set[str]] = {}

    def resume(self, point: Point) -> None:
        """Go on from a point of the run, with the variables that are bound there."""
        self.point, self.variables = point, dict(point.variables())
        for path in self.variables:
            if "." in path:
                self._dotted.setdefault(path.partition(".")[0], set()).add(path)

    def move(self, **changes: Any) -> None:
        old = self.point
        self.point = Point(
            old.run,
            old.guards,
            old.contexts,
            old.bindings,
            old.statement,
            old.loop_heads,
            old.in_try,
            old.in_handler,
        )
        for name, value in changes.items():
            setattr(self.point, name, value)

    @contextmanager
    def within(self, **changes: Any) -> Iterator[None]:
        before = {name: getattr(self.point, name) for name in changes}
        self.move(**changes)
        yield
        self.move(**before)

    def guarded(self, test: Term, holds: bool) -> Guards:
        return (*self.point.guards, Guard(test, holds))

    def bind(self, path: str, value: Term) -> None:
        binding = Binding(path, value, self.point.bindings, self.variables.get(path))
        self.variables[path] = value
        if "." in path:
            self._dotted.setdefault(path.partition(".")[0], set()).add(path)
        self.move(bindings=binding)

    def stored(self, path: str | None) -> Term | None:
        value = self.variables.get(path) if path else None
        return None if isinstance(value, Unbound) and "." in (path or "") else value

    def assign(self, target: cst.BaseExpression, value: Term, node: cst.CSTNode) -> Store | None:
        if isinstance(target, cst.Tuple | cst.List):
            counted = True
            for index, element in enumerate(target.elements):
                counted = counted and not isinstance(element, cst.StarredElement)
                key = Const(element, self.point, index) if counted else Term(element, self.point)
                taken: Term = Item(element.value, self.point, value, key, None, True)
                if isinstance(element, cst.StarredElement):
                    taken = Collection(element, self.point, "list", (taken,), (), False)
                self.assign(element.value, taken, node)
            return None
        place = self.evaluate(target)
        self.run.targets.add(place)
        if not isinstance(place, Name | Attribute | Item):
            return None
        store = Store(node, self.point, place, value)
        self.run.stores.append(store)
        if path := path_of(place):
            # What was stored on the old object is not on the new one.
            for stale in sorted(self._dotted.get(path, ())):
                if self.stored(stale):
                    self.bind(stale, Unbound(target, self.point))
            self.bind(path, value)
        return store

    def evaluate(self, node: cst.BaseExpression) -> Term:
        handler = _HANDLERS.get(type(node))
        return handler(self, node) if handler else Term(node, self.point)

    def test(self, node: cst.BaseExpression) -> Term:
        term = self.evaluate(node)
        self.run.tests.append(term)
        return term

    def _name(self, node: cst.Name) -> Term:
        if node.value in _KEYWORDS:
            return Const(node, self.point, _KEYWORDS[node.value])
        return Name(node, self.point, node.value, self.variables.get(node.value))

    def _number(self, node: cst.Integer | cst.Float) -> Term:
        try:
            value = int(node.value) if node.value.isdecimal() else node.evaluated_value
            return Const(node, self.point, value)
        except (SyntaxError, ValueError):  # Python caps the digits of a literal.
            return Term(node, self.point)

    def _string(self, node: cst.SimpleString) -> Term:
        if "b" in node.prefix:
            return Term(node, self.point)
        # Escapes stay as written: no device or key that we know has one.
        return Const(node, self.point, node.raw_value)

    def _joined(self, node: cst.FormattedString | cst.ConcatenatedString) -> Term:
        pieces: list[str | Term] = []
        pending: list[cst.CSTNode] = [node]
        while pending:
            part = pending.pop()
            if isinstance(part, cst.ConcatenatedString):
                pending += part.right, part.left
            elif isinstance(part, cst.FormattedString):
                pending += reversed(part.parts)
            elif isinstance(part, cst.FormattedStringExpression):
                pieces.append(self.evaluate(part.expression))
            elif isinstance(part, cst.FormattedStringText):
                pieces.append(part.value)
            elif isinstance(part, cst.SimpleString):
                pieces.append(part.raw_value)
        if all(isinstance(piece, str) for piece in pieces):
            return Const(node, self.point, "".join(map(str, pieces)))
        return Format(node, self.point, tuple(pieces))

    def _attribute(self, node: cst.Attribute) -> Term:
        term = Attribute(node, self.point, self.evaluate(node.value), node.attr.value)
        term.value = self.stored(path_of(term)) if self._dotted else None
        return term

    def _subscript(self, node: cst.Subscript) -> Term:
        base = self.evaluate(node.value)
        keys = tuple(self._index(element.slice) for element in node.slice)
        key = keys[0] if len(keys) == 1 else Collection(node, self.point, "tuple", keys)
        term = Item(node, self.point, base, key)
        term.value = self.stored(path_of(term)) if self._dotted else None
        return term

    def _index(self, node: cst.BaseSlice) -> Term:
        if isinstance(node, cst.Index):
            return self.evaluate(node.value)
        assert isinstance(node, cst.Slice)
        bounds = tuple(self.evaluate(b) for b in (node.lower, node.upper, node.step) if b)
        return Collection(node, self.point, "slice", bounds)

    def _call(self, node: cst.Call) -> Term:
        function = self.evaluate(node.func)
        arguments = tuple(
            Argument(
                self.evaluate(arg.value), arg.keyword.value if arg.keyword else None, arg.star, arg
            )
            for arg in node.args
        )
        call = Call(node, self.point, function, arguments)
        self.run.calls.append(call)
        return call

    def _binary(self, node: cst.BinaryOperation) -> Term:
        operands = self.evaluate(node.left), self.evaluate(node.right)
        return Operation(node, self.point, operator_text(node.operator), operands)

    def _unary(self, node: cst.UnaryOperation) -> Term:
        operator = operator_text(node.operator)
        operand = (self.test if operator == "not" else self.evaluate)(node.expression)
        if (
            operator == "-"
            and isinstance(operand, Const)
            and isinstance(operand.value, int | float)
        ):
            return Const(node, self.point, -operand.value)
        return Operation(node, self.point, operator, (operand,))

    def _boolean(self, node: cst.BooleanOperation) -> Term:
        operator = operator_text(node.operator)
        left = self.test(node.left)
        with self.within(guards=self.guarded(left, operator == "and")):
            right = self.evaluate(node.right)
        return Operation(node, self.point, operator, (left, right))

    def _comparison(self, node: cst.Comparison) -> Term:
        left = self.evaluate(node.left)
        result: Term | None = None
        for link in node.comparisons:
            right = self.evaluate(link.comparator)
            step = Operation(node, self.point, operator_text(link.operator), (left, right))
            result = Operation(node, self.point, "and", (result, step)) if result else step
            left = right
        return result or left

    def _conditional(self, node: cst.IfExp) -> Term:
        test = self.test(node.test)
        with self.within(guards=self.guarded(test, True)):
            yes = self.evaluate(node.body)
        with self.within(guards=self.guarded(test, False)):
            no = self.evaluate(node.orelse)
        return Either(node, self.point, test, yes, no)

    def _sequence(self, node: cst.List | cst.Tuple | cst.Set) -> Term:
        items = []
        exact = True
        for element in node.elements:
            item = self.evaluate(element.value)
            if isinstance(element, cst.StarredElement):
                item, exact = Element(element, self.point, item), False
            items.append(item)
        return Collection(node, self.point, _COLLECTIONS[type(node)], tuple(items), (), exact)

    def _dict(self, node: cst.Dict) -> Term:
        keys: list[Term | None] = []
        items = []
        for element in node.elements:
            keys.append(
                self.evaluate(element.key) if isinstance(element, cst.DictElement) else None
            )
            items.append(self.evaluate(element.value))
        return Collection(node, self.point, "dict", tuple(items), tuple(keys))

    def _comprehension(
        self, node: cst.ListComp | cst.SetComp | cst.GeneratorExp | cst.DictComp
    ) -> Term:
        start = self.point
        clause: cst.CompFor | None = node.for_in
        while clause:
            source = self.evaluate(clause.iter)
            self.move(loop_heads=(*self.point.loop_heads, source))
            self.assign(clause.target, Element(clause.target, self.point, source), clause)
            for condition in clause.ifs:
                self.move(guards=self.guarded(self.test(condition.test), True))
            clause = clause.inner_for_in
        if isinstance(node, cst.DictComp):
            kind, keys, item = "dict", [self.evaluate(node.key)], self.evaluate(node.value)
        else:
            kind, keys, item = _COLLECTIONS[type(node)], [], self.evaluate(node.elt)
        self.rewind(start)
        return Collection(node, self.point, kind, (item,), tuple(keys), False)

    def rewind(self, start: Point) -> dict[str, Term]:
        """Go back to `start`, and return the variables bound since then."""
        changed: dict[str, Term] = {}
        binding = self.point.bindings
        while binding is not None and binding is not start.bindings:
            changed.setdefault(binding.path, binding.value)
            if binding.shadowed is None:
                del self.variables[binding.path]
            else:
                self.variables[binding.path] = binding.shadowed
            binding = binding.earlier
        self.point = start
        return changed

    def _lambda(self, node: cst.Lambda) -> Term:
        function = Function("<lambda>", self.run.module, node, self.run)
        self.register(function)
        return Defined(node, self.point, function)

    def register(self, function: Function) -> None:
        function.defined_under = self.point.guards
        (self.run.nested if self.run.function else self.run.module.functions).append(function)

    def _walrus(self, node: cst.NamedExpr) -> Term:
        value = self.evaluate(node.value)
        self.assign(node.target, value, node)
        return value

    def _await(self, node: cst.Await) -> Term:
        return self.evaluate(node.expression)

    def _yield(self, node: cst.Yield) -> Term:
        if isinstance(node.value, cst.From):
            self.run.yields.append(Element(node, self.point, self.evaluate(node.value.item)))
        else:
            given = self.evaluate(node.value) if node.value else Const(node, self.point, None)
            self.run.yields.append(given)
        self.run.jumps.append(Jump(len(self.run.terms)))
        return Term(node, self.point)

    def evaluate_all(self, nodes: Sequence[cst.BaseExpression | None]) -> tuple[Term, ...]:
        return tuple(self.evaluate(node) for node in nodes if node)


_HANDLERS: dict[type, Callable[[Evaluator, Any], Term]] = {
    cst.Name: Evaluator._name,
    cst.Integer: Evaluator._number,
    cst.Float: Evaluator._number,
    cst.SimpleString: Evaluator._string,
    cst.FormattedString: Evaluator._joined,
    cst.ConcatenatedString: Evaluator._joined,
    cst.Attribute: Evaluator._attribute,
    cst.Subscript: Evaluator._subscript,
    cst.Call: Evaluator._call,
    cst.BinaryOperation: Evaluator._binary,
    cst.UnaryOperation: Evaluator._unary,
    cst.BooleanOperation: Evaluator._boolean,
    cst.Comparison: Evaluator._comparison,
    cst.IfExp: Evaluator._conditional,
    cst.List: Evaluator._sequence,
    cst.Tuple: Evaluator._sequence,
    cst.Set: Evaluator._sequence,
    cst.Dict: Evaluator._dict,
    cst.ListComp: Evaluator._comprehension,
    cst.SetComp: Evaluator._comprehension,
    cst.GeneratorExp: Evaluator._comprehension,
    cst.DictComp: Evaluator._comprehension,
    cst.Lambda: Evaluator._lambda,
    cst.NamedExpr: Evaluator._walrus,
    cst.Await: Evaluator._await,
    cst.Yield: Evaluator._yield,
}
