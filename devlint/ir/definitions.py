"""The modules, classes and functions of a project."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from devlint.ir.memo import remembered
from devlint.ir.reads import Answer, Question, Read, record
from devlint.ir.terms import Call, Defined, Guards, Run, Term
from devlint.torch_api.triage import IN_A_FUNCTION

if TYPE_CHECKING:
    import libcst as cst

    from devlint.ir.outline import Outline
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
    answered: dict[Read, Answer] = field(default_factory=dict)
    """The searches of its text."""
    term_count: int = 0
    _kept: list[Run] = field(default_factory=list)

    @cached_property
    def folder(self) -> Path:
        return self.path.parent

    @cached_property
    def run(self) -> Run:
        from devlint.ir.interpreter import run_module

        return run_module(self)

    @property
    @remembered
    def bodies(self) -> list[Run]:
        """The file's top level, and those of its functions that may concern a device."""
        return self.runs(IN_A_FUNCTION)

    def runs(self, *patterns: str, named: str | None = None) -> list[Run]:
        """The module's body and its functions, less those that triage shows to lack a pattern.

        With `named`, only the functions of that name and what they contain.
        """
        found = [] if named else [self.run]
        functions = self.functions if self.run else []
        functions = [each for each in functions if each.name == named] if named else functions
        for pattern in patterns:
            cuts = self.cuts_with(pattern) if functions else ()
            functions = [each for each in functions if each.cut is None or each.cut in cuts]
        return found + [run for function in functions for run in function.runs()]

    def calls(self, pattern: str) -> list[Call]:
        """Every call in the bodies that `runs` gives for the pattern, matching it or not."""
        return [call for run in self.runs(pattern) for call in run.calls]

    def has(self, pattern: str) -> bool:
        """Whether the file's text matches."""
        return bool(self._ask("text has", pattern))

    def code_has(self, pattern: str) -> bool:
        """Whether the file's text, less its comments and docstrings, matches."""
        return bool(self._ask("code has", pattern))

    @remembered
    def cuts_with(self, pattern: str) -> frozenset[int]:
        """The cuts that have the pattern, or one of the file's names for what it matches."""
        if not self.syntax.outline.cuts:
            return frozenset()
        found = self._ask("cuts with", self.project.with_aliases(self, pattern))
        return frozenset(map(int, str(found).split()))

    def _ask(self, question: Question, pattern: str) -> Answer:
        read = Read(str(self.path), question, pattern)
        answer = self.answered[read] = self.project.files.ask(read)
        return answer

    def revise(self, outline: Outline) -> set[int] | None:
        """Take in an edit that is all inside cuts, and say in which. None for any other."""
        changed = self.syntax.revise(outline)
        for function in self.functions:
            if changed and function.cut in changed:
                function.forget_run()
        return changed

    def keep(self, run: Run) -> Run:
        self._kept.append(run)
        self.term_count += len(run.terms)
        return run

    def dismantle(self) -> None:
        """Break the cycles, so that it is freed now and the garbage collector has nothing to do."""
        for run in self._kept:
            for term in (*run.terms, *run.asides):
                term.memo.clear()
                if type(term) is Defined:
                    vars(term.definition).clear()
            for function in run.nested:
                vars(function).clear()
            vars(run).clear()
        for function in self.functions:
            vars(function).clear()
        vars(self).clear()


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

    def __post_init__(self) -> None:
        self.cut = None if self.home.function else self.module.syntax.cut_of(self.node)
        self._read = Read(str(self.module.path), "tokens", str(self.cut))
        self._run: Run | None = None

    @property
    def run(self) -> Run:
        """The body, with symbolic parameters."""
        if self._run is None:
            self._run = self.run_for(None, None)
        elif self.cut is not None:
            record(self._read)
        return self._run

    def forget_run(self) -> None:
        self._run = None

    def run_for(self, call: Call | None, instance: Term | None) -> Run:
        from devlint.ir.interpreter import run_function

        return run_function(self, call, instance)

    def may_mention(self, pattern: str) -> bool:
        """False only if triage shows, without parsing, that the text lacks `pattern`."""
        return self.cut is None or self.cut in self.module.cuts_with(pattern)

    def unparsed_code(self) -> str:
        """What triage sees of it; empty if it is parsed with the code around it."""
        if self.cut is None:
            return ""
        record(self._read)
        outline = self.module.syntax.outline
        return outline.code[slice(*outline.cuts[self.cut][:2])]

    def runs(self, *patterns: str) -> list[Run]:
        """This body and those nested in it, unless triage shows that they lack `pattern`."""
        if patterns and not all(map(self.may_mention, patterns)):
            return []
        run = self.run
        return [run, *(each for inner in run.nested for each in inner.runs())]

    def parse(self) -> tuple[Fragment, cst.FunctionDef | cst.Lambda]:
        if self.cut is None:
            return self.home.fragment, self.node
        record(self._read)
        return self.module.syntax.function(self.cut) or (self.home.fragment, self.node)

    def is_decorated(self, *names: str) -> bool:
        return any(
            getattr(term, "id", getattr(term, "name", None)) in names for term in self.decorators
        )
