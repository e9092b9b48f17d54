"""The modules, classes and functions of a project."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from devlint.ir.terms import Call, Guards, Run, Term

if TYPE_CHECKING:
    import libcst as cst

    from devlint.ir.syntax import Fragment, Syntax
    from devlint.project.project import Project


_RENAMING = re.compile(
    r"from (?:torch|numpy|os|multiprocessing|accelerate)[\w.]* import "
    r"(?!nn\n|Tensor\n|Tensor, nn\n)"
    r"|import torch\.cuda|\n\w+ = torch\.[\w.]+[\s]|import \*"
)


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

    def may_mention(self, words: tuple[str, ...]) -> bool:
        """False only if triage shows that the text has none of `words`."""
        return (
            not self.project.triage or not words or any(word in self.syntax.code for word in words)
        )

    def may_match(self, pattern: str) -> bool:
        """False only if triage shows that the text does not match `pattern`."""
        return not self.project.triage or bool(re.search(pattern, self.syntax.code))

    def _may_hold(self, patterns: tuple[str, ...], named: str | None) -> bool:
        # An import may give a short name to what a pattern looks for, and then we have to parse.
        if not self.project.triage or self._renames:
            return True
        if len(patterns) < 2 and not named:
            return all(map(self.may_match, patterns))
        searches = (re.compile(pattern).search for pattern in patterns)
        missing = [search for search in searches if not search(self.syntax.skeleton_code)]
        return not missing or any(
            all(search(code) for search in missing) for code in self.syntax.function_code(named)
        )

    @cached_property
    def _renames(self) -> bool:
        return bool(_RENAMING.search(self.syntax.code))

    def runs(self, *patterns: str, named: str | None = None) -> list[Run]:
        """The module's body and its functions, less those that triage shows to lack a pattern.

        With `named`, only the functions of that name and what they contain.
        """
        if not self._may_hold(patterns, named):
            return []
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
    is_documented: bool = False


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

    @property
    def is_documented(self) -> bool:
        read_docstring = getattr(self.parse()[1], "get_docstring", None)
        return bool(read_docstring and read_docstring())

    def is_decorated(self, *names: str) -> bool:
        return any(
            getattr(term, "id", getattr(term, "name", None)) in names for term in self.decorators
        )
