"""Digests of code that are blind to comments and blank lines, and to more or less of its layout."""

from __future__ import annotations

import hashlib
import re

from devlint.ir.outline import PROSE, without_comments

# In a number, after a dot or before a quote, a space can decide what the tokens are.
_NEEDLESS_SPACE = re.compile(
    r"(?<=[()\[\]{},]) | (?=[()\[\]{},])"
    r"|(?<=[\w\"])(?<![\d.][eE]) (?=[^\w.\"])|(?<=[^\w.\"])(?<![\d.][eE][-+]) (?=[\w\"])"
)


def digest(data: str | bytes) -> str:
    encoded = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    return hashlib.sha1(encoded, usedforsecurity=False).hexdigest()[:20]


def of_tokens(code: str) -> str:
    """The same however each statement is spaced and wrapped."""
    strings = [found for found in PROSE.findall(code) if found[0] != "#"]
    bare = PROSE.sub(lambda found: "" if found[0][0] == "#" else '"', code)
    statements, words, depth = [], [""], 0
    for line in bare.replace("\\\n", " ").split("\n"):
        if not depth:
            words = [line[: len(line) - len(line.lstrip())]]
        words += line.split()
        depth += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
        if not depth and words[1:]:
            statements.append(words[0] + _NEEDLESS_SPACE.sub("", " ".join(words[1:])))
    return digest(code if depth else "\0".join((*statements, *strings)))


def of_lines(code: str) -> str:
    """For code that a message quotes or a note points into."""
    lines = (line.rstrip() for line in without_comments(code).split("\n"))
    return digest("\n".join(filter(None, lines)))
