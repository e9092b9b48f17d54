import pytest

from devlint.findings import UnreadableSource
from devlint.source.limits import (
    MAX_BRACKET_DEPTH,
    MAX_CHAIN,
    MAX_CHARACTERS,
    check_nesting,
    check_size,
)

MANY = MAX_CHAIN + 2
DEEP = MAX_BRACKET_DEPTH + 1

TOO_MUCH = {
    "brackets": "x = " + "[" * DEEP + "]" * DEEP,
    "brackets in an f-string": 'f"{' + "(" * DEEP + ")" * DEEP + '}"',
    "sum": "a" + " + a" * MANY,
    "sum over lines": "(a" + "\n + a  # ,\n" * MANY + ")",
    "or": "a" + " or a" * MANY,
    "calls": "a" + "()" * MANY,
    "attributes": "a" + ".b" * MANY,
    "signs": "-" * MANY + "a",
    "lambdas": "lambda a, b: " * MANY + "a",
    "conditionals": "a if b else " * MANY + "a",
    "chains that add up": "(" * 50 + "a" + (" + a" * (MANY // 40) + ", a)") * 50,
    "elif": "if a: pass\n" + "elif a:\n    if b: pass\n" * MANY,
    "nested elif": "if a: pass\n"
    + "elif a: pass\n" * (MANY // 2)
    + "else:\n if b: pass\n"
    + " elif b: pass\n" * (MANY // 2),
}
FINE = {
    "deepest brackets": "[" * MAX_BRACKET_DEPTH + "]" * MAX_BRACKET_DEPTH,
    "table": "x = {" + "'a.b': f(-1.5 + 2),\n" * MANY + "}",
    "list of lambdas": "[" + "lambda a, b: a.b, " * MANY + "]",
    "text": "'" + "(+" * MANY + "' # " + "(" * DEEP,
    "text of an f-string": 'f"""' + "(+{{" * MANY + '"""',
    "template": 'f"""' + "{a.b} " * MANY + '"""',
    "statements": "a = b + c\n" * MANY,
    "short chains": "if a: pass\nelif b: pass\n" * MANY,
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_refuses_what_could_overflow_the_parser(name):
    with pytest.raises(UnreadableSource, match="more than"):
        check_nesting(TOO_MUCH[name])


@pytest.mark.parametrize("name", FINE)
def test_accepts_code_that_is_long_but_flat(name):
    assert check_nesting(FINE[name]) is None


def test_the_size_limit_is_exact():
    check_size("#" * MAX_CHARACTERS)
    with pytest.raises(UnreadableSource, match="the limit is 4,000,000"):
        check_size("#" * (MAX_CHARACTERS + 1))
