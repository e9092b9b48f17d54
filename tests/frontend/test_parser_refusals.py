"""Python that libcst refuses is still checked, and fixed without touching any other byte."""

import ast
import random

import libcst
import pytest

from devlint.source.limits import MAX_CHAIN
from devlint.source.respelling import respelled

from .programs import BUGGY, MENDED

RESPELLED = [
    "if a:\n    if b:\n\t\t    c = '''\n\tx'''\n",
    "class A:\n  def f(self):\n\t\t  return 1\n",
    'x = t"a" t"b"\n',
    'def f(x):\n    return (Tr"a"\n        rt"{x!r}")\n',
    "(a): int = 1\n",
    "x = 1; (( a.b[0] )): int\n",
]
LOST = [
    ("x = not.5\n", 1),
    ("def f(x):\n    é = 'é'; return.5\n", 2),
    ("def f(x):\n    if x:\n        pass\n    elif not.5:\n        pass\n", 4),
    ("try:\n    pass\nexcept A:\n    @b\n    class C(*a, b=1, *c):\n        pass\n", 4),
    pytest.param("x = (\n" + "'a'\n" * 3100 + ").cuda\n", 1, id="3100 strings"),
]


@pytest.mark.parametrize("code", RESPELLED)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_it_is_read_whole(real, code, line_end):
    real.write("a.py", (code + BUGGY).replace("\n", line_end))
    line = code.count("\n") + 6
    assert real.found() == [f"a.py:{line} GPU102"]
    assert real.found("--fix") == []
    assert real.read("a.py") == (code + MENDED).replace("\n", line_end)


def test_a_finding_on_a_line_with_tabs_has_its_column_and_its_fix(real):
    def program(text):
        head, body = text.split("def ")
        return f"{head}if True:\n    def " + body.replace("\n    ", "\n\t\t    ")

    real.write("a.py", program(BUGGY))
    (finding,) = real.json()
    line = program(BUGGY).split("\n")[finding["line"] - 1]
    assert line[finding["column"] - 1 : finding["end_column"] - 1] == "batch.cuda()"
    assert real.found("--fix") == []
    assert real.read("a.py") == program(MENDED)


@pytest.mark.parametrize(("code", "line"), LOST)
def test_at_worst_a_statement_is_lost_and_that_is_said(real, code, line):
    # Only a function that may matter is parsed at all.
    code = code.replace("def f(x):", "def f(x=torch.cuda.current_device()):")
    real.write("a.py", BUGGY + code)
    assert real.found() == ["a.py:6 GPU102", f"a.py:{6 + line} GPU901"]
    (left,) = real.json("--fix")
    assert left["message"].endswith("; this statement is not checked")
    assert real.read("a.py") == MENDED + code


def test_the_rest_of_the_function_is_still_checked(real):
    real.write("a.py", BUGGY.replace("    model.to", "    scale = 1 if.5 else 2\n    model.to"))
    assert real.found() == ["a.py:5 GPU901", "a.py:7 GPU102"]


def test_no_fix_edits_a_lost_statement(real):
    program = (
        'import torch\ndevice = torch.device("cuda" if torch.cuda.is_available() else "cpu")\n'
        "size = 1 if.5 else 2\nnet = torch.nn.Linear(2, 2).to(device)\nnet(torch.ones(size, 2))\n"
    )
    real.write("a.py", program)
    assert real.found("--fix", "--unsafe-fixes") == ["a.py:3 GPU901"]
    assert real.read("a.py").startswith(program.rpartition("net(")[0])


def test_a_function_past_a_limit_costs_only_itself(real):
    real.write("a.py", BUGGY + "def f(x):\n    x.cuda()\n    return x" + " or x" * (MAX_CHAIN + 9))
    assert real.found() == ["a.py:6 GPU102", "a.py:7 GPU901"]
    assert real.json()[1]["message"].endswith("; this function is not checked")


def test_tabs_that_python_refuses_stay_an_error(real):
    real.write("a.py", "if a:\n\tb\n c\n")
    assert "syntax error" in real.json()[0]["message"]
    real.write("a.py", "if a:\n \tb\n\t c\n")
    assert "inconsistent use of tabs" in real.json()[0]["message"]


@pytest.mark.parametrize("seed", range(4))
def test_any_indents_that_python_accepts_keep_their_blocks(seed):
    rng, accepted = random.Random(seed), 0
    for _ in range(1500):
        indents = ["".join(rng.choices(" \t\f", [6, 6, 1], k=rng.randint(1, 4))) for _ in range(2)]
        outer, inner = indents[0], rng.choice([indents[0] + indents[1], indents[1]])
        last = rng.choice(["", outer, inner, f"{outer}\\\n"])
        text = f"if a:\n{outer}if b:\n{inner}c = '''\n\tx'''\n{last}d\n"
        try:
            expected = ast.dump(ast.parse(text))
        except SyntaxError:
            continue
        accepted += 1
        assert len(respelled(text)) == len(text)
        assert ast.dump(ast.parse(libcst.parse_module(respelled(text)).code)) == expected, text
    assert accepted > 300
