"""Discovery agrees with git, and nothing that it passes over is read."""

import builtins
import io
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from devlint.driver.configuration import Configuration
from devlint.driver.discovery import Discovery

from .notebooks import notebook
from .programs import SETUP_THAT_FORGETS, SETUP_THAT_PINS, WORKER

GIT = shutil.which("git")
pytestmark = pytest.mark.skipif(GIT is None, reason="needs git")

FOLDERS = ["a", "b", "src", "x.py", "d e"]
FILES = ["m.py", "n.py", "a.py", "m_gen.py", "#h.py", "!i.py", "[j].py", "é.py", "k.ipynb"]
STEPS = [
    *FOLDERS,
    *FILES,
    "*",
    "*",
    "**",
    "**",
    "*.py",
    "*.py",
    "?",
    "[ab]",
    "[!a]",
    "m*",
    "*_gen*",
]
STEPS += [r"\#h.py", r"\!i.py", r"\[j\].py", "[m-n].py"]


def git(*arguments):
    return subprocess.run([GIT, *arguments], check=True, capture_output=True).stdout


@pytest.fixture
def repository(real, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("HOME", str(real.root.parent))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(real.root.parent))
    git("init", "-q")
    return real


def discovered(top="."):
    targets = Discovery(Configuration()).targets([top])
    return sorted(target.path.relative_to(Path.cwd()).as_posix() for target in targets)


def listed_by_git(*pathspec):
    names = git("ls-files", "-z", "--cached", "--others", "--exclude-standard", *pathspec)
    return sorted(name for name in names.decode().split("\0") if name.endswith((".py", ".ipynb")))


def random_ignore_file(rng):
    lines = rng.choice([[], [], [], ["*", "!*/"], ["*", "!*/", "!*.py"], ["/*", "!/src"]])
    for _ in range(rng.randint(0, 4)):
        steps = "/".join(rng.choices(STEPS, k=rng.choice([1, 1, 1, 2, 2, 3])))
        start = rng.choice(["", "", "!"]) + rng.choice(["", "", "", "/"])
        lines.append(start + steps + rng.choice(["", "", "", "/", "  "]))
    return "".join(line + rng.choice(["\n", "\n", "\r\n"]) for line in lines)


@pytest.mark.parametrize("seed", range(60))
def test_discovery_lists_what_git_lists(repository, monkeypatch, seed):
    rng = random.Random(seed)
    folders = [Path(*rng.choices(FOLDERS, k=rng.randint(0, 3))) for _ in range(8)]
    files = [repository.write(rng.choice(folders) / rng.choice(FILES), "") for _ in range(30)]
    places = sorted({place for folder in folders for place in (folder, *folder.parents)})
    for folder in rng.sample(places, min(3, len(places))):
        repository.write(folder / ".gitignore", random_ignore_file(rng))
    if seed % 3 == 0:
        repository.write(".git/info/exclude", random_ignore_file(rng))
    expected = listed_by_git()
    tops = {
        ".",
        *(name.rpartition("/")[0] or "." for name in rng.sample(expected, len(expected) // 4)),
    }

    for has_git in (True, False):
        with monkeypatch.context() as patch:
            if not has_git:
                patch.setenv("PATH", "")
            for top in sorted(tops):
                assert discovered(top) == listed_by_git(top), (has_git, top)

    git("--literal-pathspecs", "add", "--force", *rng.sample(files, 5))
    assert discovered() == listed_by_git()


@pytest.mark.parametrize("is_repository", [True, False])
def test_an_allow_list_keeps_subfolders(repository, is_repository):
    if not is_repository:
        shutil.rmtree(".git")
    repository.write(".gitignore", "*\n!*/\n!*.py\n")
    for name in ("a.py", "src/deep/b.py", "src/c.ipynb"):
        repository.write(name, "")
    assert discovered() == ["a.py", "src/deep/b.py"]


def test_the_exclude_setting_can_be_an_allow_list(repository):
    repository.write("devlint.toml", "exclude = ['*', '!*/', '!*.py']")
    for name in ("src/deep/b.py", "src/c.ipynb"):
        repository.write(name, "")
    assert discovered() == discovered("src") == ["src/deep/b.py"]


def test_the_users_own_ignore_file_counts(repository):
    repository.write("../git/ignore", "scratch*\n")
    repository.write("scratch.py", "")
    repository.write("a.py", "")
    assert discovered() == ["a.py"]


def test_a_nested_repository_has_its_own_rules(repository):
    git("init", "-q", "inner")
    repository.write(".gitignore", "a.py\n")
    repository.write("inner/.gitignore", "b.py\n")
    for name in ("a.py", "b.py", "inner/a.py", "inner/b.py"):
        repository.write(name, "")
    assert discovered() == ["b.py", "inner/a.py"]


@pytest.mark.parametrize("top", ["out", "out/deep"])
def test_an_ignored_folder_is_entered_when_it_is_named(repository, top):
    repository.write(".gitignore", "*\n")
    repository.write("out/.gitignore", "b.py\n")
    repository.write("out/deep/a.py", "")
    repository.write("out/deep/b.py", "")
    assert discovered(top) == ["out/deep/a.py"]


def test_the_variables_of_a_hook_do_not_mislead_git(repository, monkeypatch):
    repository.write(".gitignore", "*_gen.py\n")
    repository.write("src/tracked_gen.py", "")
    repository.write("src/other_gen.py", "")
    git("add", "--force", "src/tracked_gen.py")
    monkeypatch.setenv("GIT_DIR", ".git")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert discovered("src") == ["src/tracked_gen.py"]


BUGGY = """\
import torch


def predict(model, batch, device):
    model.to(device)
    return model(batch.cuda())
"""


@pytest.fixture
def opened(monkeypatch):
    names = set()
    real_open = io.open

    def spy(file, *arguments, **keywords):
        if not isinstance(file, int):
            names.add(Path(file).name)
        return real_open(file, *arguments, **keywords)

    monkeypatch.setattr(builtins, "open", spy)
    monkeypatch.setattr(io, "open", spy)
    return names


@pytest.mark.parametrize("how", ["not at all", "gitignore", "setting", "flag"])
def test_what_is_passed_over_is_not_read(repository, opened, how):
    repository.write("a.py", BUGGY)
    hidden = {"run.ipynb": notebook("predict()"), "old.py": "import a\n", "tool": "#!/bin/sh\n"}
    for name, content in hidden.items():
        repository.write(f"runs/{name}", content)
    repository.write(".gitignore", "runs/*\n" * (how == "gitignore"))
    repository.write("devlint.toml", "exclude = ['runs/*']" * (how == "setting"))
    flags = ["--exclude", "runs/*"] * (how == "flag")
    opened.clear()
    for paths in (["a.py"], ["a.py"], ["."]):
        assert repository.found(*flags, *paths) == ["a.py:6 GPU102"]
        if how == "not at all":
            assert ({"old.py", "run.ipynb"} <= opened) == (paths == ["."])
    assert (opened & hidden.keys()) == (hidden.keys() if how == "not at all" else set())


def test_an_ignored_file_that_is_imported_is_read_and_renews_the_cache(repository):
    repository.write(".gitignore", "cluster.py\n")
    repository.write("train.py", WORKER)
    repository.write("cluster.py", SETUP_THAT_FORGETS)
    assert [each["code"] for each in repository.json()] == ["GPU301"]
    repository.write("cluster.py", SETUP_THAT_PINS)
    assert repository.json() == []


def test_a_named_folder_gets_the_same_findings_whether_or_not_it_is_ignored(repository):
    repository.write("lab/net.py", "import torch\n\n\ndef load(x):\n    return x.cuda()\n")
    repository.write(
        "lab/main.py",
        "import torch\nfrom net import load\n\ntorch.cuda.set_device(1)\nload(torch.ones(1))\n",
    )
    repository.write("other.py", "")
    seen = repository.json("lab")
    repository.write(".gitignore", "lab/\n")
    assert repository.json("lab") == seen
    assert repository.json("lab/net.py") == [e for e in seen if e["path"] == "lab/net.py"]
    assert repository.found("lab") == ["lab/main.py:4 GPU101", "lab/net.py:5 GPU103"]
