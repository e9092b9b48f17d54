"""The fixer turns each labelled program into its twin, and disturbs nothing else."""

import io
import re
import tokenize
from collections import Counter

import pytest

from devlint import fix_files, lint_paths

from .programs import MARKER, PROGRAMS, unlabelled, write
from .write_twins import fixed_texts


def each(keep):
    chosen = [program for program in PROGRAMS if keep(program)]
    return pytest.mark.parametrize("program", chosen, ids=lambda program: program.name)


each_reported = each(lambda program: program.expected or program.twins)
each_fixable = each(lambda program: program.twins)


def comments(text):
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    return Counter(token.string for token in tokens if token.type == tokenize.COMMENT)


def with_crlf(text):
    return text.replace("\n", "\r\n")


def with_noqa(text):
    def suppression(marker):
        return "  # noqa: " + ", ".join(dict.fromkeys(re.findall(r"GPU\d+", marker[1])))

    return MARKER.sub(suppression, text)


@each_reported
def test_the_fixer_writes_the_twin(program, tmp_path):
    advice = f"if the change is meant, run: python -m tests.rules.write_twins {program.name}"
    assert fixed_texts(program.stage(tmp_path)) == program.twins, advice
    is_offered = any(label[4] for label in program.expected)
    assert bool(program.twins) == is_offered


@each_fixable
def test_fixing_converges_and_leaves_no_more_findings(program, tmp_path):
    root = program.stage(tmp_path)
    write(root, program.twins)
    remaining = lint_paths([root])
    assert len(remaining) <= len(program.expected)
    assert [found for found in remaining if found.fix or found.code == "GPU901"] == []


@each_fixable
def test_plain_fix_applies_only_safe_fixes(program, tmp_path):
    safeties = {label[4] for label in program.expected}
    files = fix_files([program.stage(tmp_path)])
    applied = {found.fix.safety for file in files for found in file.applied}
    assert applied == safeties & {"safe"}
    left = {found.fix.safety for file in files for found in file.remaining if found.fix}
    assert left <= {"unsafe"}


@each_fixable
def test_comments_and_line_ends_survive(program, tmp_path):
    fixed = fixed_texts(program.stage(tmp_path, with_crlf))
    assert fixed == {name: with_crlf(text) for name, text in program.twins.items()}
    for name, text in program.twins.items():
        assert comments(text) == comments(program.texts[name])


@each_fixable
def test_the_fix_does_not_depend_on_the_labels(program, tmp_path):
    def code(texts):
        return {name: unlabelled(text).split() for name, text in texts.items()}

    assert code(fixed_texts(program.stage(tmp_path, unlabelled))) == code(program.twins)


@each_reported
def test_noqa_stops_each_finding_and_its_fix(program, tmp_path):
    root = program.stage(tmp_path, with_noqa)
    assert lint_paths([root]) == []
    assert fixed_texts(root) == {}
