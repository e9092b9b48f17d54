"""The modules, classes and functions of a project."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from devlint.ir.terms import Call, Guards, Run, Term
from devlint.torch_api.triage import IN_A_FUNCTION

if TYPE_CHECKING:
    import libcst as cst

    from devlint.ir.syntax import Fragment, Syntax
    from devlint.project.project import Project


@dataclass(eq=False, repr=False)
class Module:
    """A file, or the folder of a namespace package, which has an empty text."""

    project: Project
    path: Path
    syntax: Syntax
    functions: list[Function] = field(default_factory=list)
    """The outermost functions and methods; filled by `run`."""
    memo: dict[Any, Any] = field(default_factory=dict)

    @cached_property
    def run(self) -> Run:
        from devlint.ir.interpreter import run_module

        return run_module(self)

    @cached_property
    def bodies(self) -> list[Run]:
        """The file's top level, and those of its functions that may concern a device."""
        return self.runs(IN_A_FUNCTION)

    def runs(self, *patterns: str, named: str | None = None) -> list[Run]:
        """The module's body and its functions, less those that triage shows to lack a pattern.

        With `named`, only the functions of that name and what they contain.
        """
        found = [] if named else [self.run]
        for function in self.functions if self.run else ():
            if named in (None, function.name):
                found += function.runs(*patterns)
        return found

    def calls(self, pattern: str) -> list[Call]:
        """Every call in the bodies that `runs` gives for the pattern, matching it or not."""
        return [call for run in self.runs(pattern) for call in run.calls]


@dataclass(eq=False, repr=False)
class Class:
    name: str
    module: Module
    bases: tuple[Term, ...]
    decorators: tuple[Term, ...]
    members: dict[str, Term] = field(default_factory=dict)
    fields: dict[str, Term] = field(default_factory=dict)
    """The annotated names of the body, with their annotations."""
    methods: list[Function] = field(default_factory=list)
    memo: dict[Any, Any] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class Function:
    name: str
    module: Module
    node: cst.FunctionDef | cst.Lambda
    """The definition, or the stub that triage left of it."""
    home: Run
    """The run that defined it."""
    owner: Class | None = None
    decorators: tuple[Term, ...] = ()
    defined_under: Guards = ()
    memo: dict[Any, Any] = field(default_factory=dict)

    @property
    def outer(self) -> Function | None:
        return self.home.function

    @property
    def dotted_name(self) -> str:
        outer = f"{self.outer.dotted_name}." if self.outer else ""
        return f"{outer}{self.owner.name}.{self.name}" if self.owner else outer + self.name

    @cached_property
    def run(self) -> Run:
        """The body, with symbolic parameters."""
        return self.run_for(None, None)

    def run_for(self, call: Call | None, instance: Term | None) -> Run:
        from devlint.ir.interpreter import run_function

        return run_function(self, call, instance)

    @cached_property
    def _cut_text(self) -> str | None:
        return self.module.syntax.cut_text(self.node)

    def may_mention(self, pattern: str) -> bool:
        """False only if triage shows, without parsing, that the text lacks `pattern`."""
        text = self._cut_text
        return text is None or bool(
            self.module.project.with_aliases(self.module, pattern).search(text)
        )

    def runs(self, *patterns: str) -> list[Run]:
        """This body and those nested in it, unless triage shows that they lack `pattern`."""
        if not all(map(self.may_mention, patterns)):
            return []
        return [self.run, *(run for inner in self.run.nested for run in inner.runs())]

    def parse(self) -> tuple[Fragment, cst.FunctionDef | cst.Lambda]:
        return self.module.syntax.whole(self.node, self.home.fragment)

    def is_decorated(self, *names: str) -> bool:
        return any(
            getattr(term, "id", getattr(term, "name", None)) in names for term in self.decorators
        )
