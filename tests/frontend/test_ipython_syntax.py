"""Whatever IPython's own transformer turns into Python, devlint reads as the same code."""

import ast
import random
import re
import textwrap

import pytest
from IPython.core import magics
from IPython.core.alias import default_aliases
from IPython.core.inputtransformer2 import TransformerManager

from devlint.source.notebook import read_notebook

from .notebooks import notebook

PYTHON = [
    "mark()",
    "x = mark() % 2",
    "x %= mark()",
    "x != mark()",
    "x = (mark()\n% 2\n!= 3)",
    "x = 1 \\\n% mark()",
    "f(a=mark(), b='=!')  # why?",
    "x = '''\n!ls\n%%bash\n''', mark()",
    "await mark()",
    "time = cd = mark()",
    "run if mark() else cd",
    "# x = !ls",
    "",
]
IPYTHON = [
    "!ls",
    "!!ls",
    '!echo "it\'s" # (',
    "!pip install a \\\n  b",
    "%matplotlib inline",
    "% matplotlib inline",
    "%env A=1",
    "%cd ..",
    "x = !ls",
    "x=!ls",
    "x, *y = !ls | grep =",
    "x.y[0] = %pwd",
    "x['gpu=1'] = !nvidia-smi",
    "x[f(a=1)] = % pwd",
    "x: list[str] = !ls",
    "é = !ls \\\n -l",
    "x = \\\n  !ls",
    "(x,\n y) = !ls",
    "mark(); x = !ls",
    "if mark(): x = %pwd",
    "x?",
    "x.y??",
    "?x",
    "??x.y",
    "?",
    "%time?",
    "np.*load*?",
    "x[-1]?",
    "x = f().y?",
    "/f 1 2",
    ",f a b",
    ";f a b",
]


def random_cell(rng):
    statements = []
    for _ in range(rng.randint(1, 4)):
        statement = rng.choice(rng.choice([PYTHON, IPYTHON]))
        if rng.random() < 0.25:
            statement = "for i in mark():\n" + textwrap.indent(statement + "\nmark()", "    ")
        statements.append(statement)
    numbers = iter(range(100))
    code = re.sub("mark", lambda _: f"mark{next(numbers)}", "\n".join(statements))
    first, rest = rng.choice(
        [("", "")] * 5
        + [("  ", "  "), ("\t", "\t"), (">>> ", ">>> "), (">>> ", "... "), ("  >>> ", "  ... ")]
        + [("In [12]: ", "    ...: "), ("[ins] In [1]: ", "         ...: ")]
    )
    return rng.choice(["", "", "\n"]) + first + code.replace("\n", "\n" + rest)


def marks(python):
    names = (node for node in ast.walk(ast.parse(python)) if isinstance(node, ast.Name))
    return {name.id: name for name in names if name.id.startswith("mark")}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(8))
def test_a_cell_that_ipython_accepts_is_read_with_all_its_code(seed):
    rng, accepted = random.Random(seed), 0
    for _ in range(150):
        source = random_cell(rng)
        try:
            expected = marks(TransformerManager().transform_cell(source))
        except SyntaxError:
            continue
        accepted += 1
        document = read_notebook(notebook(source).encode())
        assert document.gaps == (), source
        found = marks(document.text)
        assert found.keys() == expected.keys(), source
        for name, node in found.items():
            line, column = document.cells[0].position(node.lineno, node.col_offset + 1)
            assert source.split("\n")[line - 1][column - 1 :].startswith(name), source
    assert accepted > 100


def test_each_line_magic_is_read_without_its_percent_sign():
    # Taken from the classes, because starting a shell replaces this process's `__main__`.
    groups = [getattr(magics, name) for name in dir(magics) if name.endswith("Magics")]
    names = [name for group in groups for name in (group.magics or {}).get("line", ())]
    names += dict(default_aliases())
    document = read_notebook(notebook(*(f"{name} some words" for name in names)).encode())
    assert len(document.cells) > 80
    assert [cell.source for cell in document.cells if cell.fault] == []
