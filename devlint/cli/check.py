"""`devlint check`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from devlint.cli.arguments import Options, parse
from devlint.cli.batch import check_all
from devlint.cli.progress import Progress
from devlint.cli.terminal import complain, emit, is_terminal, wants_colour, warn
from devlint.driver.cache import chosen_cache
from devlint.driver.checker import Checked, Checker
from devlint.driver.configuration import Configuration, load_settings
from devlint.driver.discovery import Discovery, absolute
from devlint.driver.fixing import Repair, is_applicable, repair
from devlint.driver.screening import tells_of_a_gap
from devlint.findings import UnreadableSource
from devlint.output import render
from devlint.output.entries import entries_of, in_cell, shown_path
from devlint.output.style import Style
from devlint.output.summary import diff_summary, skipped_notebooks, summary
from devlint.settings import Settings, UsageError
from devlint.source.document import document_from
from devlint.source.patterns import compile_patterns


def check(argv: Sequence[str]) -> int:
    options = parse(argv)
    configuration = Configuration(_fixed_settings(options), options.override)
    if options.exclude:
        compile_patterns(tuple(options.exclude), Path.cwd())
    discovery = Discovery(
        configuration, exclude=tuple(options.exclude), force_exclude=options.force_exclude
    )
    if options.reads_stdin:
        return _check_stdin(options, discovery)

    targets = discovery.targets(options.paths or ["."])
    cache = None if options.no_cache else chosen_cache(options.cache_dir)
    if options.write_baseline:
        from devlint.cli.accept import write_baselines

        return write_baselines(targets, configuration, cache, options.jobs, options.timeout)

    checker = Checker(cache)
    # A bad baseline should stop the run before the wait, not after.
    for target in targets:
        checker.baseline(target.settings)
    fixes = options.fix or options.diff
    results = check_all(
        checker, cache, targets, options.jobs, keep_footprints=fixes, timeout=options.timeout
    )
    repairs = _repairs(checker, results, options)
    if options.diff:
        return _show_diff(repairs, options)
    return _report(_write(repairs), options, sys.stdout)


def _fixed_settings(options: Options) -> Settings | None:
    if options.config is not None:
        return load_settings(absolute(options.config))
    return Settings() if options.isolated else None


def _check_stdin(options: Options, discovery: Discovery) -> int:
    if sys.stdin is None:
        raise UsageError("standard input is closed")
    data = sys.stdin.buffer.read()
    path = absolute(options.stdin_filename or "-")
    target = discovery.target(path)
    checker = Checker()
    results = []
    if not discovery.refuses(path):
        try:
            document = document_from(path, data)
        except UnreadableSource as problem:
            results = [checker.failed(target, problem)]
        else:
            checker = checker.with_texts({path: document.text})
            results = [checker.check(target, document)]
    repairs = _repairs(checker, results, options)
    if options.diff:
        return _show_diff(repairs, options)
    if options.fix:
        # An editor replaces its buffer with this, so the source comes back whatever happened.
        emit(sys.stdout, next((each.fixed.data for each in repairs if each.fixed), data))
    return _report(repairs, options, sys.stderr if options.fix else sys.stdout)


def _repairs(checker: Checker, results: Sequence[Checked], options: Options) -> list[Repair]:
    if not (options.fix or options.diff):
        return [Repair(checked, checked) for checked in results]
    fixable = sum(map(_has_applicable_fix, results))
    with Progress("Fixing", fixable) as progress:
        repairs = repair(checker, results, progress.advance)
    return [_without_refused_fixes(each) for each in repairs]


def _without_refused_fixes(outcome: Repair) -> Repair:
    """Say which fixes were tried and given up, and stop offering them."""
    checked = outcome.after
    unsafe = checked.target.settings.unsafe_fixes
    refused = {each.code for each in checked.findings if is_applicable(each, unsafe=unsafe)}
    if not refused:
        return outcome
    warn(
        f"{shown_path(checked.target.path)}: a fix for "
        f"{', '.join(sorted(refused))} was not applied: it would break the file or create "
        "another finding"
    )
    findings = tuple(
        replace(finding, fix=None) if is_applicable(finding, unsafe=unsafe) else finding
        for finding in checked.findings
    )
    return replace(outcome, after=replace(checked, findings=findings))


def _has_applicable_fix(checked: Checked) -> bool:
    unsafe = checked.target.settings.unsafe_fixes
    return any(is_applicable(finding, unsafe=unsafe) for finding in checked.findings)


def _write(repairs: Sequence[Repair]) -> list[Repair]:
    """Save the fixed files. One that cannot be saved keeps its findings."""
    outcomes = []
    for each in repairs:
        if each.fixed is not None and each.before.document is not None:
            from devlint.driver.writing import NotWritten, replace_content

            path = each.before.target.path
            try:
                replace_content(path, each.before.document.data, each.fixed.data)
            except NotWritten as problem:
                complain(f"{shown_path(path)} was not fixed: {problem}")
                outcomes.append(Repair(each.before, each.before))
                continue
        outcomes.append(each)
    return outcomes


def _report(repairs: Sequence[Repair], options: Options, stream: TextIO) -> int:
    entries = entries_of(each.after for each in repairs)
    fixed = sum(len(each.applied) for each in repairs)
    style = Style(wants_colour(stream))
    is_for_people = options.output_format in ("full", "concise")
    if options.statistics:
        from devlint.output import statistics

        text = statistics.as_table(entries, style) if is_for_people else statistics.as_json(entries)
    else:
        text = render(options.output_format, entries, style)
    skipped = _skipped(repairs)
    if is_for_people:
        baselined = sum(each.after.baselined for each in repairs)
        files = len(repairs) - skipped
        sentences = [summary(entries, files=files, fixed=fixed, baselined=baselined)]
        text += " ".join(sentences + skipped_notebooks(skipped)) + "\n"
    elif skipped:
        emit(sys.stderr, "".join(skipped_notebooks(skipped)) + "\n")
    emit(stream, text)
    if options.exit_zero:
        return 0
    return int(bool(entries) or (options.exit_non_zero_on_fix and fixed > 0))


def _skipped(repairs: Sequence[Repair]) -> int:
    return sum(each.after.is_in_another_language for each in repairs)


def _show_diff(repairs: Sequence[Repair], options: Options) -> int:
    from devlint.output.diff import unified_diff

    style = Style(wants_colour(sys.stdout))
    is_patch = not (style.colour or is_terminal(sys.stdout))
    changed = 0
    for each in repairs:
        path = shown_path(each.before.target.path)
        if each.fixed is not None and each.before.document is not None:
            original, fixed_data = each.before.document.data, each.fixed.data
            emit(sys.stdout, unified_diff(path, original, fixed_data, style, exact=is_patch))
            changed += 1
        for finding in filter(tells_of_a_gap, each.before.located()):
            complain(f"{path}: {in_cell(finding)}{finding.message}")
    fixed = sum(len(each.applied) for each in repairs)
    remaining = entries_of(each.after for each in repairs)
    verdict = diff_summary(remaining, fixed=fixed, files=changed)
    emit(sys.stderr, " ".join([verdict, *skipped_notebooks(_skipped(repairs))]) + "\n")
    return int(changed > 0 and not options.exit_zero)
