"""The line that ends a run: what was found, and what to do next."""

from __future__ import annotations

from collections.abc import Sequence

from devlint.output.entries import Entry


def summary(entries: Sequence[Entry], *, files: int, fixed: int, baselined: int) -> str:
    if not files:
        return "No Python files to check."
    errors = sum(entry.finding.severity == "error" for entry in entries)
    counts = ((errors, "error"), (len(entries) - errors, "warning"))
    found = " and ".join(counted(count, noun) for count, noun in counts if count)
    if fixed:
        verdict = f"Fixed {counted(fixed, 'finding')}; {found or 'none'} left"
    elif entries:
        verdict = f"Found {found}"
    else:
        verdict = f"No {'new ' * bool(baselined)}findings in {counted(files, 'file')}"
    sentences = [verdict + (f" ({baselined} in the baseline)." if baselined else ".")]
    sentences += _how_to_fix(entries)
    if entries and not errors:
        sentences.append("`--min-severity error` shows errors alone.")
    return " ".join(sentences)


def diff_summary(remaining: Sequence[Entry], *, fixed: int, files: int) -> str:
    verdict = f"Would fix {counted(fixed, 'finding')} in {counted(files, 'file')}."
    return " ".join([verdict if fixed else "Nothing would change.", *_how_to_fix(remaining)])


def skipped_notebooks(count: int) -> list[str]:
    """A sentence, if any were skipped."""
    return [f"Skipped {counted(count, 'notebook')} in another language."] if count else []


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _how_to_fix(entries: Sequence[Entry]) -> list[str]:
    fixable = [entry.finding.fix for entry in entries if entry.is_fixable]
    withheld = sum(entry.finding.fix is not None for entry in entries) - len(fixable)
    if not fixable:
        return [f"{withheld} fixable with `--fix --unsafe-fixes`."] if withheld else []
    if withheld:
        return [f"[*] {len(fixable)} fixable with `--fix`, {withheld} more with `--unsafe-fixes`."]
    is_safe = all(fix is not None and fix.safety == "safe" for fix in fixable)
    return [f"[*] {len(fixable)} fixable with `--fix{'' if is_safe else ' --unsafe-fixes'}`."]
