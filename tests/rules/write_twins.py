"""`python -m tests.rules.write_twins [TEXT]` rewrites the twins of cases with TEXT in their name.

A twin is the expected output of the fixer, so read the diff before committing it.
"""

import sys
import tempfile
from pathlib import Path

from devlint import fix_files

from .programs import PROGRAMS, Program, twin_of


def fixed_texts(root: Path) -> dict[str, str]:
    """The new text of each file that fixing changes."""
    return {
        file.path.relative_to(root).as_posix(): file.fixed.decode()
        for file in fix_files([root], unsafe=True)
        if file.fixed != file.original
    }


def write_twins(program: Program) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        fixed = fixed_texts(program.stage(Path(scratch).resolve()))
    for name, path in program.files.items():
        if name in fixed:
            twin_of(path).write_bytes(fixed[name].encode())
        else:
            twin_of(path).unlink(missing_ok=True)


if __name__ == "__main__":
    for each in PROGRAMS:
        if "".join(sys.argv[1:2]) in each.name:
            write_twins(each)
