"""The abstract interpreter: one pass over a body, which records what it evaluates in a `Run`.

It looks at no other body and resolves no name, so its result depends on the text alone.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst
from libcst.helpers import get_full_name_for_node

from devlint.ir.definitions import Class, Function, Module
from devlint.ir.expressions import Evaluator, operator_text
from devlint.ir.terms import (
    Attribute,
    Call,
    Changed,
    Collection,
    Const,
    Defined,
    Either,
    Element,
    Guard,
    Imported,
    Item,
    Jump,
    Name,
    Operation,
    Param,
    Point,
    Run,
    Store,
    Term,
    Unbound,
    path_of,
    root_of,
)
from devlint.torch_api.tensors import GROWS, MOVES

_CHANGES_THE_OBJECT = MOVES | GROWS
_EXITS = {"exit", "quit", "sys.exit", "os._exit", "os.abort", "parser.error"}
# Far more early exits than this are a generated table, and each guard costs every later term.
_MAX_EXIT_GUARDS = 64

_Outcome = tuple[dict[str, Term], tuple[Guard, ...]] | None
"""The variables that a branch bound and the guards it ended with; None if it does not end."""


def run_module(module: Module) -> Run:
    fragment = module.syntax.skeleton
    interpreter = _Interpreter(Run(module, None, fragment))
    interpreter.block(fragment.tree.body)
    interpreter.run.final = interpreter.variables
    return interpreter.run.keeper.keep(interpreter.run)


def run_function(function: Function, call: Call | None, instance: Term | None) -> Run:
    """Run the body with the arguments of `call`, or with symbolic ones."""
    fragment, node = function.parse()
    interpreter = _Interpreter(Run(function.module, function, fragment, call))
    interpreter.parameters(node.params, instance)
    if isinstance(node, cst.Lambda):
        interpreter.run.returns.append(interpreter.evaluate(node.body))
    elif interpreter.suite(node.body):
        interpreter.run.returns.append(Const(node.name, interpreter.point, None))
    interpreter.run.final = interpreter.variables
    return interpreter.run.keeper.keep(interpreter.run)


def evaluate_beside(at: Term, text: str) -> Term:
    run = at.run
    terms, calls, tests = len(run.terms), len(run.calls), len(run.tests)
    evaluator = Evaluator(run)
    evaluator.resume(at.point)
    term = evaluator.evaluate(cst.parse_expression(text))
    for made in run.terms[terms:]:
        made.order = at.order
    # The body did not evaluate this, and must not look different for having been asked.
    run.asides += run.terms[terms:]
    del run.terms[terms:], run.calls[calls:], run.tests[tests:]
    return term


class _Interpreter(Evaluator):
    """Each statement's handler returns whether execution can go on after it."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._class: Class | None = None

    def parameters(self, params: cst.Parameters, instance: Term | None) -> None:
        call = self.run.caller
        positional = [*params.posonly_params, *params.params]
        offset = 1 if instance else 0
        for index, param in enumerate([*positional, *params.kwonly_params]):
            name = param.name.value
            default = self._in_signature(param.default)
            given = instance if instance and index == 0 else None
            if call and not given:
                position = index - offset if index < len(positional) else None
                given = call.argument(position, name) or (None if call.has_stars else default)
            annotation = self._in_signature(
                param.annotation.annotation if param.annotation else None
            )
            self.run.params[name] = given or Param(
                param.name, self.point, name, default, annotation
            )
        for name, value in self.run.params.items():
            self.bind(name, value)
        for rest in (params.star_arg, params.star_kwarg):
            if isinstance(rest, cst.Param):
                self.bind(
                    rest.name.value, Param(rest.name, self.point, rest.name.value, None, None)
                )

    def _in_signature(self, node: cst.BaseExpression | None) -> Term | None:
        """Evaluate a default or an annotation, which is no work of the body."""
        if node is None:
            return None
        run = Run(self.run.module, None, self.run.fragment)
        term = Evaluator(run).evaluate(node)
        self.run.keeper.keep(run)
        return term

    def suite(self, suite: cst.BaseSuite) -> bool:
        if isinstance(suite, cst.SimpleStatementSuite):
            self.move(statement=None)
            return self._line(suite)
        return self.block(suite.body)

    def block(self, statements: Sequence[cst.CSTNode]) -> bool:
        for statement in statements:
            self.move(statement=statement)
            if not _HANDLERS[type(statement)](self, statement):
                return False
        return True

    def _line(self, line: cst.SimpleStatementLine | cst.SimpleStatementSuite) -> bool:
        for statement in line.body:
            handler = _HANDLERS.get(type(statement))
            if handler and not handler(self, statement):
                return False
        return True

    def _expression(self, node: cst.Expr) -> bool:
        term = self.evaluate(node.value)
        is_tuple = isinstance(term, Collection) and term.kind == "tuple"
        calls = [part for part in (term.parts if is_tuple else (term,)) if isinstance(part, Call)]
        return all(map(self._discard, calls))

    def _discard(self, term: Call) -> bool:
        term.discarded = True
        root: Term | None = term
        methods = set()
        while isinstance(root, Call):
            methods.add(root.method)
            root = root.receiver
        if methods & _CHANGES_THE_OBJECT:
            self._change(root, term)
        if path_of(term.function) in _EXITS:
            self.run.raising.update(self.point.guards[-1:])
            self.run.jumps.append(Jump(len(self.run.terms)))
            return False
        return True

    def _change(self, holder: Term | None, change: Call | Store) -> None:
        if not isinstance(holder, Name | Attribute | Item) or not (path := path_of(holder)):
            return
        root = root_of(holder)
        if isinstance(root, Name) and not isinstance(root.value, Imported) and path != "self":
            self.bind(path, Changed(holder.node, self.point, holder, change))

    def _assign(self, node: cst.Assign) -> bool:
        value = self.evaluate(node.value)
        for target in node.targets:
            store = self.assign(target.target, value, node)
            if (
                store
                and not isinstance(store.target, Name)
                and (isinstance(store.target, Item) or store.target.name == "data")
            ):
                self._change(store.target.base, store)
        return True

    def _annotated(self, node: cst.AnnAssign) -> bool:
        if self._class and isinstance(node.target, cst.Name):
            self._class.fields[node.target.value] = self.evaluate(node.annotation.annotation)
        if node.value:
            self.assign(node.target, self.evaluate(node.value), node)
        return True

    def _augmented(self, node: cst.AugAssign) -> bool:
        operands = self.evaluate_all([node.target, node.value])
        result = Operation(node, self.point, operator_text(node.operator), operands, True)
        self.assign(node.target, result, node)
        return True

    def _return(self, node: cst.Return) -> bool:
        value = self.evaluate(node.value) if node.value else Const(node, self.point, None)
        self.run.returns.append(value)
        self.run.jumps.append(Jump(len(self.run.terms)))
        return False

    def _raise(self, node: cst.Raise) -> bool:
        self.evaluate_all([node.exc])
        self.run.raising.update(self.point.guards[-1:])
        return False

    def _jump(self, node: cst.Break | cst.Continue) -> bool:
        self.run.jumps.append(Jump(len(self.run.terms), *self.point.loop_heads[-1:]))
        return False

    def _assert(self, node: cst.Assert) -> bool:
        test = self.test(node.test)
        self.run.raising.add(Guard(test, False))
        self._keep_guards([Guard(test, True)])
        return True

    def _keep_guards(self, guards: Sequence[Guard]) -> None:
        if len(self.point.guards) < _MAX_EXIT_GUARDS:
            kept = (Guard(guard.test, guard.holds, True) for guard in guards)
            self.move(guards=(*self.point.guards, *kept))

    def _delete(self, node: cst.Del) -> bool:
        if isinstance(node.target, cst.Name):
            self.bind(node.target.value, Unbound(node, self.point))
        return True

    def _global(self, node: cst.Global) -> bool:
        self.run.globals.update(item.name.value for item in node.names)
        return True

    def _import(self, node: cst.Import) -> bool:
        for alias in node.names:
            dotted = alias.evaluated_name
            whole = Imported(node, self.point, dotted, 0, None)
            if alias.evaluated_alias or "." not in dotted:
                self.bind(alias.evaluated_alias or dotted, whole)
            else:
                top = dotted.partition(".")[0]
                self.bind(top, Imported(node, self.point, top, 0, None))
        return True

    def _import_from(self, node: cst.ImportFrom) -> bool:
        source = (get_full_name_for_node(node.module) or "") if node.module else ""
        if isinstance(node.names, cst.ImportStar):
            Imported(node, self.point, source, len(node.relative), "*")
            return True
        for alias in node.names:
            imported = Imported(node, self.point, source, len(node.relative), alias.evaluated_name)
            self.bind(alias.evaluated_alias or alias.evaluated_name, imported)
        return True

    def _function(self, node: cst.FunctionDef) -> bool:
        first = len(self.run.terms)
        decorators = self.evaluate_all([decorator.decorator for decorator in node.decorators])
        self.evaluate_all([p.default for p in (*node.params.params, *node.params.kwonly_params)])
        self.run.defaults.update(self.run.terms[first:])
        name = node.name.value
        function = Function(name, self.run.module, node, self.run, self._class, decorators)
        self.register(function)
        if self._class:
            self._class.methods.append(function)
        if not function.is_decorated("setter", "deleter"):
            self.bind(name, Defined(node.name, self.point, function))
        return True

    def _class_definition(self, node: cst.ClassDef) -> bool:
        decorators = self.evaluate_all([decorator.decorator for decorator in node.decorators])
        bases = self.evaluate_all([base.value for base in node.bases])
        defined = Class(node.name.value, self.run.module, bases, decorators)
        start, first, outer, self._class = self.point, len(self.run.terms), self._class, defined
        self.suite(node.body)
        self.run.defaults.update(self.run.terms[first:])
        defined.members, self._class = self.rewind(start), outer
        self.bind(defined.name, Defined(node.name, self.point, defined))
        return True

    def _branch(self, start: Point, body: Callable[[], bool], **changes: Any) -> _Outcome:
        self.move(**changes)
        ends = body()
        guards = self.point.guards[len(start.guards) :]
        changed = self.rewind(start)
        return (changed, guards) if ends else None

    def _join(self, node: cst.CSTNode, test: Term | None, yes: _Outcome, no: _Outcome) -> bool:
        if yes is None or no is None:
            survivor = yes or no
            if survivor is None:
                return False
            self._keep_guards(survivor[1])
            for path, value in reversed(survivor[0].items()):
                self.bind(path, value)
            return True
        for path in reversed({**yes[0], **no[0]}):
            before = self.variables.get(path) or Unbound(node, self.point)
            sides = yes[0].get(path, before), no[0].get(path, before)
            self.bind(path, Either(node, self.point, test, *sides))
        return True

    def _if(self, node: cst.If) -> bool:
        test = self.test(node.test)
        start, orelse = self.point, node.orelse

        def otherwise() -> bool:
            if isinstance(orelse, cst.If):
                self.move(statement=None)
                return self._if(orelse)
            return orelse is None or self.suite(orelse.body)

        yes = self._branch(start, lambda: self.suite(node.body), guards=self.guarded(test, True))
        no = self._branch(start, otherwise, guards=self.guarded(test, False))
        return self._join(node.test, test, yes, no)

    def _loop(self, node: cst.For | cst.While) -> bool:
        head = self.evaluate(node.iter) if isinstance(node, cst.For) else self.test(node.test)

        def body() -> bool:
            if isinstance(node, cst.For):
                self.assign(node.target, Element(node.target, self.point, head), node.target)
            else:
                self.move(guards=self.guarded(head, True))
            self.suite(node.body)
            return True

        looped = self._branch(self.point, body, loop_heads=(*self.point.loop_heads, head))
        self._join(head.node, None, looped, ({}, ()))
        if node.orelse:
            orelse = node.orelse.body
            self._join(
                head.node, None, self._branch(self.point, lambda: self.suite(orelse)), ({}, ())
            )
        return True

    def _with(self, node: cst.With) -> bool:
        contexts = self.point.contexts
        for item in node.items:
            entered = self.evaluate(item.item)
            self.move(contexts=(*self.point.contexts, entered))
            if item.asname:
                self.assign(item.asname.name, entered, item)
        ends = self.suite(node.body)
        self.move(contexts=contexts)
        # A context manager may swallow what the body raised.
        return ends or isinstance(_last_statement(node.body), cst.Raise)

    def _try(self, node: cst.Try | cst.TryStar) -> bool:
        def attempt() -> bool:
            with self.within(in_try=self.point.in_try or any(map(_catches_errors, node.handlers))):
                ends = self.suite(node.body)
            return ends and (node.orelse is None or self.suite(node.orelse.body))

        outcome = self._branch(self.point, attempt)
        for handler in node.handlers:

            def recover(handler: cst.ExceptHandler | cst.ExceptStarHandler = handler) -> bool:
                if handler.name:
                    self.assign(handler.name.name, Term(handler.name, self.point), handler.name)
                return self.suite(handler.body)

            recovered = self._branch(self.point, recover, in_try=True, in_handler=True)
            outcome = self._merge(node, outcome, recovered)
        ends = self._join(node, None, outcome, None)
        return (node.finalbody is None or self.suite(node.finalbody.body)) and ends

    def _merge(self, node: cst.CSTNode, first: _Outcome, second: _Outcome) -> _Outcome:
        return self._branch(self.point, lambda: self._join(node, None, first, second))

    def _match(self, node: cst.Match) -> bool:
        subject = self.evaluate(node.subject)
        outcome: _Outcome = ({}, ())
        for case in node.cases:

            def arm(case: cst.MatchCase = case) -> bool:
                pattern = case.pattern
                wanted = Term(pattern, self.point)
                if isinstance(pattern, cst.MatchValue | cst.MatchSingleton):
                    wanted = self.evaluate(pattern.value)
                for name in _captures(pattern):
                    self.bind(name.value, Term(name, self.point))
                matches = Operation(pattern, self.point, "==", (subject, wanted))
                self.move(guards=self.guarded(matches, True))
                if case.guard:
                    self.move(guards=self.guarded(self.test(case.guard), True))
                return self.suite(case.body)

            outcome = self._merge(node.subject, self._branch(self.point, arm), outcome)
        return self._join(node.subject, None, outcome, None)


def _catches_errors(handler: cst.ExceptHandler | cst.ExceptStarHandler) -> bool:
    return not (isinstance(handler.type, cst.Name) and handler.type.value == "KeyboardInterrupt")


def _last_statement(suite: cst.BaseSuite) -> cst.CSTNode:
    last = suite.body[-1]
    return last.body[-1] if isinstance(last, cst.SimpleStatementLine) else last


def _captures(pattern: cst.CSTNode) -> list[cst.Name]:
    name = getattr(pattern, "name", None) or getattr(pattern, "rest", None)
    own = [name] if isinstance(name, cst.Name) else []
    return own + [inner for child in pattern.children for inner in _captures(child)]


_HANDLERS: dict[type, Callable[[_Interpreter, Any], bool]] = {
    cst.SimpleStatementLine: _Interpreter._line,
    cst.Expr: _Interpreter._expression,
    cst.Assign: _Interpreter._assign,
    cst.AnnAssign: _Interpreter._annotated,
    cst.AugAssign: _Interpreter._augmented,
    cst.Return: _Interpreter._return,
    cst.Raise: _Interpreter._raise,
    cst.Break: _Interpreter._jump,
    cst.Continue: _Interpreter._jump,
    cst.Assert: _Interpreter._assert,
    cst.Del: _Interpreter._delete,
    cst.Global: _Interpreter._global,
    cst.Import: _Interpreter._import,
    cst.ImportFrom: _Interpreter._import_from,
    cst.FunctionDef: _Interpreter._function,
    cst.ClassDef: _Interpreter._class_definition,
    cst.If: _Interpreter._if,
    cst.For: _Interpreter._loop,
    cst.While: _Interpreter._loop,
    cst.With: _Interpreter._with,
    cst.Try: _Interpreter._try,
    cst.TryStar: _Interpreter._try,
    cst.Match: _Interpreter._match,
}
