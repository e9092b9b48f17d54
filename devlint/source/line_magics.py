"""Puts Python in the place of IPython's `%magic`, `!shell` and `help?` lines."""

from __future__ import annotations

import re
from collections.abc import Sequence

from devlint.source.lexical import end_of_logical_line, marks
from devlint.source.syntax import parses
from devlint.source.text import splice

_UNKNOWN = "get_ipython()"
_ESCAPES = tuple("%!?/,;")
_ASSIGNS = re.compile(r"(?<![-+*/%@&|^<>=!:])=(?!=)(?:[ \t]|\\\n)*")
_CAPTURES = re.compile(r"!|%[ \t]*[^\W\d]")
_ENVIRONMENT = re.compile(r"%?(?:set_)?env[ \t]+(\w+)(?:[ \t]*=|[ \t])(.*)")
_RUNS_A_STATEMENT = re.compile(r"(%?(?:time|timeit|prun|memit)[ \t]+|%python[ \t]+)(\S.*)")
_WORD_AND_ARGUMENTS = re.compile(r"(\w+)[ \t]+(?![=(\[,.:+*|&]\s|[=(\[])\S")
# IPython's own line magics and shell aliases, and those of common extensions.
_WORK_WITHOUT_PERCENT = frozenset(
    re.findall(
        r"\w+",
        """
        aimport alias alias_magic autoawait autocall autoindent automagic autoreload autosave
        bookmark cat cd clear code_wrap colors conda config connect_info copy cp cpaste ddir debug
        dhist dirs doctest_mode dotenv echo ed edit env gui hist history killbgscripts ldir less lf
        lk ll load load_ext loadpy logoff logon logstart logstate logstop lprun ls lsmagic lx macro
        magic mamba man matplotlib memit micromamba mkdir more mprun mv notebook page paste pastebin
        pdb pdef pdoc pfile pinfo pinfo2 pip popd pprint precision prun psearch psource pushd pwd
        pycat pylab qtconsole quickref recall rehashx reload_ext ren rep rerun reset reset_selective
        rm rmdir run save sc set_env sql store sx system tb tensorboard tensorflow_version time
        timeit unalias unload_ext uv watermark who who_ls whos xdel xmode
        """,
    )
)


def with_stand_ins(lines: Sequence[str]) -> tuple[list[str], set[int]]:
    """As many lines of Python, and the indices of those that stand in for IPython's syntax."""
    source, result = "\n".join(lines) + "\n", list(lines)
    masked: set[int] = set()
    offset = index = 0
    while offset < len(source):
        # Inside a bracket or a string, a leading `%` or `!` is Python.
        end = end_of_logical_line(source, offset)
        found = _magic_in(source[offset:end])
        if found is not None:
            before, stand_in = found
            start = offset + len(before)
            end = source.index("\n", start) + 1
            while source.endswith("\\\n", 0, end) and end < len(source):
                end = source.index("\n", end) + 1
        following = index + source.count("\n", offset, end)
        if found is not None:
            new = (before + stand_in).split("\n")
            result[index:following] = new + [""] * (following - index - len(new))
            masked.update(range(index, following))
        offset, index = end, following
    return result, masked


def _magic_in(statement: str) -> tuple[str, str] | None:
    """The Python before the magic and a stand-in for the rest; None if it is all Python."""
    line = statement.partition("\n")[0]
    code = line.lstrip()
    indent = line[: len(line) - len(code)]
    if code.startswith(_ESCAPES) or _is_magic_without_percent(code, statement):
        return indent, _stand_in(code)
    if not re.search("[%!?]", statement):
        return None
    outermost = _outermost(statement)
    assigns = _ASSIGNS.search(outermost)
    if assigns and _CAPTURES.match(outermost, assigns.end()):
        return statement[: assigns.end()], _UNKNOWN
    if outermost.rstrip().endswith("?"):
        return indent, _UNKNOWN
    return None


def _is_magic_without_percent(code: str, statement: str) -> bool:
    found = _WORD_AND_ARGUMENTS.match(code)
    if found is None or found[1] not in _WORK_WITHOUT_PERCENT:
        return False
    return not parses(statement.lstrip())


def _outermost(statement: str) -> str:
    """The statement with its strings, comments and all that is in brackets blotted out."""
    hidden = []
    depth = opened = 0
    for kind, start, end in marks(statement):
        if kind == "open":
            opened, depth = opened if depth else start, depth + 1
        elif kind == "close" and depth:
            depth -= 1
            if not depth:
                hidden.append((opened, end))
        elif kind in ("string", "comment") and not depth:
            hidden.append((start, end))
    if depth:
        hidden.append((opened, len(statement)))
    return splice(statement, ((start, end, "#" * (end - start)) for start, end in hidden))


def _stand_in(code: str) -> str:
    """Python that does what this line of IPython does."""
    if assignment := _ENVIRONMENT.fullmatch(code):
        name, value = assignment[1], assignment[2].strip()
        # IPython expands `$name` and `{name}`, so such a value is not known here.
        literal = _UNKNOWN if re.search(r"[${\\]", value) else _quoted(value)
        return f'__import__("os").environ["{name}"] = {literal}'
    if timed := _RUNS_A_STATEMENT.fullmatch(code):
        # The statement runs, so keep it, in its columns.
        statement = "0;".ljust(len(timed[1])) + timed[2]
        if parses(statement):
            return statement
    return _UNKNOWN


def _quoted(value: str) -> str:
    return '"' + value.replace('"', '\\"') + '"'
