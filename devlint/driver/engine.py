"""Source, settings and project facts in; findings out. Every front end drives this."""

from __future__ import annotations

import gc
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from devlint.catalogue import Rule, all_rules
from devlint.devices.conditions import is_switched_off
from devlint.devices.without_cuda import is_the_helper
from devlint.drafts import Draft, Note
from devlint.driver.gaps import with_gaps
from devlint.driver.screening import unreadable
from devlint.findings import Finding, Fix, Related, UnreadableSource, internal_error
from devlint.fixes.edits import covers_comment, focus
from devlint.fixes.proof.control import is_meant_to_raise
from devlint.ir.definitions import Module
from devlint.project.files import ProjectFiles
from devlint.project.project import Project
from devlint.settings import Settings
from devlint.torch_api.triage import IN_A_FILE

if TYPE_CHECKING:
    from devlint.ir.syntax import Syntax

_STACK_BYTES = 512 * 2**20
_RECURSION_LIMIT = 100_000
# Trees and terms take about a hundred times the size of their text.
_PARSED_CHARACTERS_KEPT = 2_500_000
_CHARACTERS_BETWEEN_COUNTS = 20_000
_ONE_AT_A_TIME = threading.RLock()
_Result = TypeVar("_Result")


class Analyser:
    """Lints the files of one project, and keeps what it learns of them for the next file."""

    def __init__(self, files: ProjectFiles, settings: Settings, *, triage: bool = True) -> None:
        self._files = files
        self._settings = settings
        self._triage = triage
        self._trees: dict[Path, Syntax] = {}
        self._project = self._new_project(files)
        self._uncounted = 0
        self._last: tuple[Path, Project] | None = None

    def _new_project(self, files: ProjectFiles) -> Project:
        return Project(files, self._settings, self._trees, triage=self._triage)

    def with_texts(self, texts: Mapping[Path, str]) -> Analyser:
        other = Analyser(self._files.with_texts(texts), self._settings, triage=self._triage)
        other._trees = self._trees
        other._project = other._new_project(other._files)
        return other

    def findings(self, path: Path, text: str) -> list[Finding]:
        """What every rule finds in `text`, taken as the file `path`. Raises UnreadableSource."""
        self._uncounted += len(text)
        if self._uncounted > _CHARACTERS_BETWEEN_COUNTS:
            self._keep_within_memory()
        project = self._project
        if self._files.text(path) != text:
            project = self._new_project(self._files.with_texts({path: text}))
        self._last = path, project
        return _with_deep_stack(lambda: _lint(project, path, text))

    def inspect(self, path: Path, text: str, query: Callable[[Module], _Result]) -> _Result:
        """Run a query on the module of a text that `findings` has accepted."""
        return _with_deep_stack(lambda: query(self._project.open(path, text)))

    def _keep_within_memory(self) -> None:
        self._uncounted = 0
        if sum(tree.parsed_size for tree in self._trees.values()) > _PARSED_CHARACTERS_KEPT:
            self._forget_leaves()
            self._last, self._project = None, self._new_project(self._files)
            gc.collect()

    def _forget_leaves(self) -> None:
        """Keep only the trees that other files asked for, within half of the budget."""
        room = _PARSED_CHARACTERS_KEPT // 2
        kept = set()
        for path, _ in self._project.demand.most_common():
            room -= self._trees[path].parsed_size if path in self._trees else 0
            if room > 0:
                kept.add(path)
        for path in self._trees.keys() - kept:
            del self._trees[path]

    def footprint(self, path: Path) -> dict[str, Any]:
        """What the findings of `path`, the file linted last, depend on besides its own text."""
        files = self._last[1].files if self._last and self._last[0] == path else self._files
        return files.footprint(path)


def _with_deep_stack(work: Callable[[], _Result]) -> _Result:
    """libcst's parser and our queries recurse as deep as the code nests."""
    outcome: list[_Result | BaseException] = []

    def attempt() -> None:
        try:
            outcome.append(work())
        except RecursionError:
            outcome.append(UnreadableSource("the code nests too deeply to be analysed"))
        except BaseException as problem:
            outcome.append(problem)

    with _ONE_AT_A_TIME:
        limit, collecting = sys.getrecursionlimit(), gc.isenabled()
        stack = threading.stack_size(_STACK_BYTES)
        sys.setrecursionlimit(_RECURSION_LIMIT)
        gc.disable()
        thread = threading.Thread(target=attempt, daemon=True)
        try:
            thread.start()
            thread.join()
        finally:
            threading.stack_size(stack)
            if not thread.is_alive():
                sys.setrecursionlimit(limit)
            if collecting:
                gc.enable()
    if isinstance(outcome[0], BaseException):
        raise outcome[0]
    return outcome[0]


def _lint(project: Project, path: Path, text: str) -> list[Finding]:
    module = project.open(path, text)
    module.syntax.check()
    findings: list[Finding] = []
    claimed: dict[object, Rule] = {}
    for rule in sorted(all_rules(), key=lambda rule: -rule.precedence):
        with _faults_reported(findings, path, f"the check for {rule.code} is incomplete"):
            for draft in _most_specific(rule, module, claimed):
                found = _finding(rule, draft, module)
                with _faults_reported(findings, path, f"{rule.code} has no fix here", found):
                    found = replace(found, fix=_fix(draft, module))
                findings.append(found)
    findings = with_gaps(findings, module.syntax)
    return sorted(findings, key=lambda finding: (finding.line, finding.column, finding.code))


@contextmanager
def _faults_reported(
    findings: list[Finding], path: Path, loss: str, at: Finding | None = None
) -> Iterator[None]:
    """A fault of ours becomes one more finding, so that the file keeps its others."""
    try:
        yield
    except (UnreadableSource, RecursionError):
        raise
    except Exception as fault:
        place = (at.line, at.column) if at else (1, 1)
        problem = UnreadableSource(f"{internal_error(fault)}; {loss}", *place)
        findings.append(unreadable(path, problem))


def _most_specific(rule: Rule, module: Module, claimed: dict[object, Rule]) -> Iterator[Draft]:
    """The rule's findings on places that no rule with a higher precedence has claimed."""
    if rule.check is None or not IN_A_FILE.search(module.syntax.code):
        return
    reported = set()
    for draft in rule.check(module):
        node = draft.term.node
        if draft.term.run.module is not module or is_switched_off(draft.term):
            continue
        if draft.exclusive:
            if is_the_helper(draft.term.run.function):
                continue
            if claimed.get(node, rule) is not rule:
                continue
            for term in (draft.term, *draft.claims):
                claimed.setdefault(term.node, rule)
        if node not in reported:
            reported.add(node)
            yield draft


def _finding(rule: Rule, draft: Draft, module: Module) -> Finding:
    start, end = focus(draft.term)
    function = draft.term.run.function
    return Finding(
        module.path,
        *module.syntax.position(start),
        *module.syntax.position(end),
        code=rule.code,
        rule=rule.name,
        severity=draft.severity,
        message=draft.message,
        related=tuple(map(_related, draft.notes)),
        scope=function.dotted_name if function else "",
    )


def _related(note: Note) -> Related:
    if isinstance(note, Related):
        return note
    term, message = note
    return Related(term.run.module.path, *term.run.module.syntax.position(focus(term)[0]), message)


def _fix(draft: Draft, module: Module) -> Fix | None:
    places = (draft.term, *(note[0] for note in draft.notes if isinstance(note, tuple)))
    fix = draft.fix() if draft.fix and not any(map(is_meant_to_raise, places)) else None
    if fix and fix.safety == "safe" and any(covers_comment(each, module) for each in fix.edits):
        return replace(fix, safety="unsafe")
    return fix
