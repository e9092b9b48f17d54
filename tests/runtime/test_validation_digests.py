import ast

import pytest

from devlint.runtime.validation import digests, operand_probes, probes

# What each Python since 3.10 parses, tokenises or dumps in a way of its own.
SAMPLE = r'''
class Shape:
    """Why."""

    def show(self, x, /, *, width=0, fill=None):
        try:
            return f"a" "b" f"{x!r:>{width}.{2}f}{{c}}\N{DIGIT ONE}{x = }{x:}" u"\U0001fae8"
        except (KeyError, ValueError):
            return {**x, None: ..., b"": 1e100j}
'''


def digest(source):
    return digests.digest(digests.code(ast.parse(source)))


def test_the_digest_is_that_of_every_supported_python():
    """Python 3.10 to 3.13 agree on this value. A change to it voids every record."""
    assert digest(SAMPLE) == "06ed1473cd7842590ac6e536aadf2230c955594529b87179653a61d7bf2f3075"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("x = 1  # one", "# two\n\nx = (1)\r\n"),
        ("def f():\n  'Why.'\n  return 'a'", 'def f():\n    return "a"'),
        ("f'a' 'b' f'{x}'", "f'ab{x}'"),
    ],
)
def test_what_does_not_execute_is_not_hashed(one, other):
    assert digest(one) == digest(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("x = '# one'", "x = '# two'"),
        ("x = 1", "x = 1.0"),
        ("x = 0", "x = False"),
        ("x = None", "x = 'None'"),
        ("x = ''", "x = None"),
        ("x = []", "x = ()"),
        ("x[1:]", "x[:1]"),
        ("if x:\n  a\n  b", "if x:\n  a\nb"),
        ("f'{x:.2f}'", "f'{x:.3f}'"),
        ("f'{x} '", "f'{x}'"),
        ("'One.'\nprint(__doc__)", "'Two.'\nprint(__doc__)"),
    ],
)
def test_what_executes_is_hashed(one, other):
    assert digest(one) != digest(other)


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("torch.manual_seed(7)", "torch.manual_seed(8)", {21}),
        ("@probe(3, gpus=2, touches=(1,))", "@probe(3, gpus=2)", {3}),
        ("ThreadPoolExecutor(1)", "ThreadPoolExecutor(2)", {6, 7}),
        ("# Untyped", "# Not typed", set()),
        ("@probe(37", "def unused():\n    pass\n\n\n@probe(37", set()),
        ("sys.argv[1]", "sys.argv[-1]", set(range(1, 38))),
    ],
)
def test_an_edit_voids_only_the_probes_that_run_it(tmp_path, monkeypatch, old, new, changed):
    before = {probe.number: probe.digest for probe in probes.discover()}
    source = probes.PROGRAM.read_text()
    assert source.count(old) == 1
    monkeypatch.setattr(probes, "PROGRAM", tmp_path / "program.py")
    probes.PROGRAM.write_text(source.replace(old, new))
    assert {p.number for p in probes.discover() if p.digest != before[p.number]} == changed


def test_an_operand_probe_is_hashed_by_its_own_calls_and_claims(monkeypatch):
    def digests_with(form):
        monkeypatch.setattr(operand_probes, "FORMS", [("a", ("$({vector})",)), ("b", (form,))])
        return [probe.digest for probe in operand_probes.discover()]

    forms = ["$({number})", "$({number:scalar})", "$({number}) -> cpu", "$({flag})"]
    of_a, of_b = zip(*map(digests_with, forms), strict=True)
    assert (len(set(of_a)), len(set(of_b))) == (1, 4)
