"""What is kept between runs, and between edits in one process, never changes a finding."""

import pytest

from devlint import lint_paths
from devlint.driver import engine
from devlint.driver.cache import chosen_cache
from devlint.driver.checker import Checker
from devlint.driver.configuration import Configuration
from devlint.driver.discovery import Discovery
from devlint.ir import fingerprints, interpreter, trees

from .shifting import Shifting, with_comment

HELPERS = """\
import torch

def mask(n):
    return torch.ones(n, n)

def scale(n):
    return n * 2
"""
MODEL = """\
import torch
from helpers import mask

class Net(torch.nn.Module):
    def forward(self, x):
        return x.relu() + mask(3)

def predict(net, rows, device):
    return net(rows.to(device))
"""


def spy(monkeypatch, owner, name, describe):
    seen, original = [], getattr(owner, name)

    def wrapper(*arguments):
        seen.append(describe(*arguments))
        return original(*arguments)

    monkeypatch.setattr(owner, name, wrapper)
    return seen


@pytest.fixture
def analysed(monkeypatch):
    return spy(monkeypatch, engine, "_lint", lambda module: module.path.name)


@pytest.fixture
def warm(real, analysed):
    real.write("helpers.py", HELPERS)
    real.write("model.py", MODEL)
    assert real.found() == ["model.py:6 GPU502"]
    analysed.clear()
    return real


def lay_out(workspace, texts):
    for path in workspace.root.rglob("*.py"):
        path.unlink()
    for name, text in texts.items():
        workspace.write(name, text)


def check(checker, *paths):
    targets = Discovery(Configuration()).targets(paths)
    return [finding for target in targets for finding in checker.check(target).located()]


@pytest.mark.parametrize("seed", range(5))
def test_after_random_edits_a_cached_run_and_a_live_process_equal_a_cold_run(real, seed):
    project, live, outcomes = Shifting(seed), Checker(), set()
    for _ in range(20):
        project.edit()
        lay_out(real, project.texts())
        cold, live = lint_paths([real.root]), live.afresh()
        assert check(Checker(chosen_cache()), real.root) == cold
        assert check(live, real.root) == cold
        outcomes.add(tuple(cold))
    assert len(outcomes) > 3


@pytest.mark.parametrize("seed", range(3))
def test_unsaved_texts_give_what_saving_them_would(real, seed):
    project, checker = Shifting(seed), Checker()
    saved = project.texts()
    for _ in range(15):
        project.edit()
        texts = {name: text for name, text in project.texts().items() if name in saved}
        name = project.chance.choice(list(texts))
        lay_out(real, texts)
        expected = lint_paths([name])
        lay_out(real, {**saved, name: texts[name]})
        unsaved = checker.with_texts({real.root / each: text for each, text in texts.items()})
        assert check(unsaved, name) == expected


@pytest.mark.parametrize("seed", range(4))
def test_a_comment_costs_only_its_own_file_and_moves_the_notes(real, analysed, seed):
    project = Shifting(seed)
    texts = project.texts()
    lay_out(real, texts)
    real.run()
    for _ in range(10):
        name = project.chance.choice(list(texts))
        texts[name] = with_comment(texts[name], project.chance)
        real.write(name, texts[name])
        analysed.clear()
        cached = real.json()
        assert analysed == [name]
        assert cached == real.json("--no-cache")


@pytest.mark.parametrize(
    ("old", "new", "importers"),
    [
        ("ones(n, n)", "zeros(n).cuda()", []),
        ("import torch\n", "# Helpers.\n\nimport   torch\n", []),
        ("n * 2", "n*2", []),
        ("n * 2", "n.cpu() * 2", ["model.py"]),
        ("import torch", "import numpy as torch", ["model.py"]),
    ],
)
def test_an_importer_is_checked_again_only_for_what_it_used(warm, analysed, old, new, importers):
    warm.write("model.py", MODEL.replace("mask(3)", "scale(x)").replace("mask", "scale"))
    warm.run()
    analysed.clear()
    warm.write("helpers.py", HELPERS.replace(old, new))
    cached = warm.json()
    assert analysed == ["helpers.py", *importers]
    assert cached == warm.json("--no-cache")


def test_a_function_that_was_passed_over_counts_once_it_says_something_that_matters(warm):
    warm.write("model.py", MODEL.replace("mask(3)", "torch.ones(3)"))
    warm.write("helpers.py", HELPERS + "NAME = 'set_default_'\n")
    assert warm.found() == ["model.py:6 GPU501"]
    setting = HELPERS.replace("return n * 2", "torch.set_default_device(n)")
    warm.write("helpers.py", setting + "NAME = 'set_default_'\n")
    assert warm.found() == []


def test_a_file_that_is_saved_during_a_run_leaves_no_stale_entry(warm, monkeypatch):
    def lint_then_save(module, lint=engine._lint):
        found = lint(module)
        warm.write("helpers.py", HELPERS.replace("torch.ones(n, n)", "n"))
        module.project.files.text(str(warm.write("other.py", "")))
        return found

    with monkeypatch.context() as patch:
        patch.setattr("devlint.project.files._CHARACTERS_KEPT", 0)
        patch.setattr(engine, "_lint", lint_then_save)
        warm.write("model.py", MODEL + "\n")
        assert warm.found("model.py") == ["model.py:6 GPU502"]
    assert warm.found("model.py") == []


def test_a_note_follows_its_line_through_several_edits(warm, analysed):
    for lines in (1, 3):
        warm.write("helpers.py", HELPERS.replace("(n):\n", "(n):\n" + "    # Why.\n" * lines))
        ((note,),) = (finding["related"] for finding in warm.json())
        assert (note["path"], note["line"], note["column"]) == ("helpers.py", 4 + lines, 12)
    assert analysed == ["helpers.py"] * 2


def test_a_new_file_costs_only_the_importers_that_would_find_it(warm, analysed):
    warm.write("other.py", "")
    assert (warm.found(), analysed) == (["model.py:6 GPU502"], ["other.py"])
    warm.write("helpers/__init__.py", "def mask(n):\n    return n\n")
    assert warm.found() == []


def test_an_edit_in_a_live_process_parses_one_function_and_keeps_the_others(warm, monkeypatch):
    checker = Checker()
    before = check(checker, "model.py")
    parsed = spy(monkeypatch, trees.Tree, "__init__", lambda _, text: text.split("(")[0])
    run = spy(monkeypatch, interpreter, "run_function", lambda function, *_: function.name)
    warm.write("model.py", MODEL.replace("net(rows", "net(2 * rows"))
    assert check(checker.afresh(), "model.py") == before
    assert (parsed, run) == (["def predict"], ["predict"])


@pytest.mark.parametrize("seed", range(4))
def test_neither_the_order_of_files_nor_a_lack_of_room_changes_a_finding(real, monkeypatch, seed):
    project = Shifting(seed)
    lay_out(real, project.texts())
    alone = {name: lint_paths([name]) for name in project.texts()}
    for room in (10**9, 300_000, 0):
        monkeypatch.setattr("devlint.project.project._ROOM", room)
        checker, names = Checker(), project.chance.sample(list(alone), len(alone))
        assert {name: check(checker, name) for name in names} == alone


@pytest.mark.parametrize("seed", range(4))
def test_a_file_reads_the_same_whether_or_not_others_worked_things_out_for_it(real, seed):
    lay_out(real, Shifting(seed).texts())
    targets, shared = Discovery(Configuration()).targets([real.root]), Checker()
    for target in targets * 2:
        assert shared.check(target).footprint == Checker().check(target).footprint


def test_a_cycle_through_three_files_gives_the_same_wherever_it_was_entered_before(real):
    for own, other in ("ab", "bc", "ca"):
        last = "torch.cuda.set_device(rank)" if own == "a" else "pass"
        real.write(
            f"{own}.py",
            f"import torch\nfrom {other} import set_up_{other}\n"
            f"def set_up_{own}(rank):\n    set_up_{other}(rank)\n    {last}\n"
            f"def work(net, rank):\n    set_up_{own}(rank)\n    return net.cuda()\n",
        )
    assert lint_paths([real.root]) == []
    real.write("a.py", real.read("a.py").replace("torch.cuda.set_device(rank)", "pass"))
    assert len(lint_paths([real.root])) == 3


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("x = f(a, b)\n", "x=f(\n    a,  # why\n    b\n)\n\n", True),
        ("x = a + b\n", "x = a \\\n  + b\n", True),
        ("x = 'a b'\n", "x = 'a  b'\n", False),
        ("x = '#a'\n", "x = '#b'\n", False),
        ("if a:\n    b\n    c\n", "if a:\n    b\nc\n", False),
        ("a\n(b)\n", "a(b)\n", False),
        ("x = a <= b\n", "x = a < = b\n", False),
        ("x = 1e-5\n", "x = 1e - 5\n", False),
    ],
)
def test_a_fingerprint_sees_tokens_and_blocks_but_no_layout(first, second, is_same):
    assert (fingerprints.of_tokens(first) == fingerprints.of_tokens(second)) == is_same
