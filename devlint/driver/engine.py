"""Source, settings and project facts in; findings out. Every front end drives this."""

from __future__ import annotations

import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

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
from devlint.ir.reads import UNFINISHED, Read, recording, unrecorded
from devlint.project.files import ProjectFiles
from devlint.project.project import Project
from devlint.settings import Settings
from devlint.source.limits import check_size
from devlint.torch_api.triage import IN_A_FILE

_STACK_BYTES = 512 * 2**20
_RECURSION_LIMIT = 100_000
_ONE_AT_A_TIME = threading.RLock()
_Result = TypeVar("_Result")


class Analyser:
    """Lints the files of one project, and keeps what it learns of them for the next file."""

    def __init__(self, files: ProjectFiles, settings: Settings, *, triage: bool = True) -> None:
        self._files = files
        self._project = Project(files, settings, triage=triage)
        self.reads: set[Read] = set()
        """What the last findings were made from."""

    def see(self, files: ProjectFiles) -> None:
        """Take another view of the project. What does not rest on a difference is kept."""
        self._files = files

    def findings(self, path: Path, text: str) -> list[Finding]:
        """What every rule finds in `text`, taken as the file `path`. Raises UnreadableSource."""
        return self.inspect(path, text, _lint)

    def inspect(self, path: Path, text: str, query: Callable[[Module], _Result]) -> _Result:
        """Run a query on the module. Its terms are good only until the next one."""

        def work() -> _Result:
            files = self._files
            check_size(text)
            used = sorted({read.path for read in self.reads})
            if UNFINISHED in self.reads:
                # Or the next file's findings would depend on this one having come first.
                self._project.forget(used)
            self._project.make_room(used)
            self._project.see(
                files if files.text(str(path)) == text else files.with_texts({path: text})
            )
            with recording() as self.reads:
                return query(self._project.open(path))

        return _with_deep_stack(work)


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


def _lint(module: Module) -> list[Finding]:
    module.syntax.check()
    if not module.code_has(IN_A_FILE):
        return []
    path = module.path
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
    if rule.check is None:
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
    module = term.run.module
    # The cache moves a note along with its line, so the place is no dependency.
    with unrecorded():
        return Related(module.path, *module.syntax.position(focus(term)[0]), message)


def _fix(draft: Draft, module: Module) -> Fix | None:
    places = (draft.term, *(note[0] for note in draft.notes if isinstance(note, tuple)))
    fix = draft.fix() if draft.fix and not any(map(is_meant_to_raise, places)) else None
    if fix and fix.safety == "safe" and any(covers_comment(each, module) for each in fix.edits):
        return replace(fix, safety="unsafe")
    return fix
