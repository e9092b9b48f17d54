"""Turns the engine's findings into those a user sees: selection, suppression and the baseline."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from devlint.catalogue import Rule, all_rules, rule_with_duty
from devlint.driver.baseline import Baseline
from devlint.driver.discovery import Target
from devlint.driver.selection import enabled_codes
from devlint.findings import Finding, Fix, UnreadableSource
from devlint.settings import suggestion
from devlint.source.document import Document
from devlint.source.suppressions import (
    Selector,
    Suppression,
    find_suppressions,
)
from devlint.source.text import changed_lines


def unreadable(path: Path, problem: UnreadableSource) -> Finding:
    rule = rule_with_duty("unreadable-source")
    # A SyntaxError may have no position.
    line, column = max(problem.line or 1, 1), max(problem.column or 1, 1)
    message = " ".join(str(problem).split())
    return Finding(path, line, column, line, column + 1, rule.code, rule.name, "error", message)


def tells_of_a_gap(finding: Finding) -> bool:
    """Whether the finding says that the file, or a part of it, went unchecked."""
    return finding.code == rule_with_duty("unreadable-source").code


def screen(
    target: Target,
    document: Document | None,
    findings: Sequence[Finding],
    baseline: Baseline | None,
    *,
    is_readable: bool = True,
    obey_noqa: bool = True,
) -> tuple[list[Finding], int]:
    """The findings to report, sorted, and how many more the baseline accepts."""
    codes = enabled_codes(target.settings, target.path)
    suppressed: list[Finding] = []
    unused: list[Finding] = []
    if document is not None and is_readable:
        comments = find_suppressions(document.lines)
        # A finding that a comment is there for may be missing only because of the gap.
        if not any(map(tells_of_a_gap, findings)):
            unused = list(_unused(target.path, document, comments, findings, codes))
        obeyed = _by_line(each for each in comments if obey_noqa or each.style != "noqa")
        suppressed = [finding for finding in findings if _is_covered(finding, obeyed)]
        hidden = set(map(id, suppressed))
        findings = [finding for finding in findings if id(finding) not in hidden]
        findings += (finding for finding in unused if not _is_excused(finding, obeyed))
    shown = sorted(
        (
            finding
            for finding in findings
            if finding.code in codes and finding.severity in ("error", target.settings.min_severity)
        ),
        key=lambda finding: (finding.line, finding.column, finding.code, finding.message),
    )
    accepted: list[Finding] = []
    if baseline is not None and shown:
        shown, accepted = baseline.split(target.path, document, shown)
    if document is not None:
        shown = list(_with_usable_fixes(shown, document, [*suppressed, *accepted]))
    return shown, len(accepted)


def _by_line(comments: Iterable[Suppression]) -> dict[int, list[Suppression]]:
    covering = defaultdict(list)
    for comment in comments:
        for line in range(comment.first_line, comment.line + 1):
            covering[line].append(comment)
    return covering


def _is_covered(finding: Finding, comments: dict[int, list[Suppression]]) -> bool:
    return any(comment.covers(finding) for comment in comments.get(finding.line, ()))


def _is_excused(unused: Finding, comments: dict[int, list[Suppression]]) -> bool:
    """A comment is excused by the rule's full code or name, but not by its own broad prefix."""
    return any(
        selector.text in (unused.code, unused.rule)
        for comment in comments.get(unused.line, ())
        for selector in comment.selectors or ()
    )


def _unused(
    path: Path,
    document: Document,
    comments: Sequence[Suppression],
    findings: Sequence[Finding],
    codes: Collection[str],
) -> Iterator[Finding]:
    own = rule_with_duty("unused-suppression")
    by_line = defaultdict(list)
    for finding in findings:
        by_line[finding.line].append(finding)
    for comment in comments:
        lines = range(comment.first_line, comment.line + 1)
        present = [finding for line in lines for finding in by_line.get(line, ())]
        idle: list[Selector] = []
        unknown: list[Selector] = []
        for selector in comment.selectors or ():
            named = [rule for rule in all_rules() if selector.matches(rule.code, rule.name)]
            if not named:
                if comment.style == "devlint" or selector.text.rstrip("0123456789") == "GPU":
                    unknown.append(selector)
            elif (
                named != [own]
                and all(rule.code in codes for rule in named)
                and not any(selector.matches(each.code, each.rule) for each in present)
            ):
                idle.append(selector)
        if idle or unknown:
            yield _unused_finding(own, path, document.lines[comment.line], comment, idle, unknown)


def _unused_finding(
    rule: Rule,
    path: Path,
    line: str,
    comment: Suppression,
    idle: Sequence[Selector],
    unknown: Sequence[Selector],
) -> Finding:
    known = [word for each in all_rules() for word in (each.code, each.name)]
    faults = [f"`{selector.text}` suppresses nothing on this line" for selector in idle]
    faults += (f"no rule is called `{s.text}`{suggestion(s.text, known)}" for s in unknown)
    unwanted = [*idle, *unknown]
    fix = Fix(
        "remove " + ", ".join(f"`{selector.text}`" for selector in unwanted),
        "unsafe" if unknown else "safe",
        (comment.removal(unwanted, line),),
    )
    place = (comment.line, comment.column, comment.line, comment.end_column)
    return Finding(path, *place, rule.code, rule.name, "warning", "; ".join(faults), fix=fix)


def _with_usable_fixes(
    findings: Iterable[Finding], document: Document, hidden: Iterable[Finding]
) -> Iterator[Finding]:
    """Take away each fix that cannot be written, or alters a line the user has accepted as is."""
    protected = {line for each in hidden for line in range(each.line, each.end_line + 1)}
    only_edits_comments = rule_with_duty("unused-suppression").code
    usable: dict[int, bool] = {}
    for finding in findings:
        if finding.fix is not None and id(finding.fix) not in usable:
            usable[id(finding.fix)] = bool(finding.fix.edits) and all(
                document.can_edit(edit)
                and document.are_in_one_program(finding.line, edit.line)
                and (
                    finding.code == only_edits_comments or protected.isdisjoint(changed_lines(edit))
                )
                for edit in finding.fix.edits
            )
        yield finding if usable.get(id(finding.fix), True) else replace(finding, fix=None)
