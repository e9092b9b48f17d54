import os

import pytest

BUG = "x.cuda()\n"


def plant(project, *names):
    for name in names:
        project.write(name, BUG)


def test_walks_python_files_and_skips_environments(project):
    plant(project, "a.py", "dist/b.py", "données/模型 1.py", "c.txt", "d.pyi", "README", "._a.py")
    plant(project, "env/e.py", "env/pyvenv.cfg", "conda/f.py", "conda/conda-meta/history")
    plant(project, ".ipynb_checkpoints/g.py")
    project.write("bin/train", "#!/usr/bin/env python3\n" + BUG)
    project.write("bin/launch", "#!/bin/sh\n" + BUG)
    assert project.paths() == ["a.py", "bin/train", "dist/b.py", "données/模型 1.py"]


def test_obeys_gitignore_files_at_every_level(project):
    project.write(".gitignore", "out/\r\n*_gen.py\r\n!\r\n")
    project.write(".git/info/exclude", "mine.py\n")
    project.write("src/.gitignore", "!keep_gen.py\n/top.py\n")
    plant(project, "out/a.py", "mine.py", "top.py", "src/top.py", "src/a_gen.py", "src/keep_gen.py")
    assert project.paths() == ["src/keep_gen.py", "top.py"]
    assert project.paths("src") == ["src/keep_gen.py"]
    assert project.paths("out", "mine.py", "--force-exclude") == ["mine.py", "out/a.py"]


def test_named_paths_bypass_excludes_unless_forced(project):
    project.write("devlint.toml", "exclude = ['old', '*_gen.py']")
    plant(project, "a.py", "old/b.py", "old/c_gen.py", ".venv/d.py")
    assert project.paths() == ["a.py"]
    assert project.paths("old") == ["old/b.py"]
    assert project.paths("old/c_gen.py") == ["old/c_gen.py"]
    assert project.paths("--force-exclude", "old/b.py", "old", ".venv/d.py", "a.py") == ["a.py"]


def test_patterns_are_relative_to_where_they_were_given(project, monkeypatch):
    project.write("devlint.toml", "exclude = ['src/a.py']")
    plant(project, "src/a.py", "src/b.py", "src/c.py", "src/d.py")
    monkeypatch.chdir("src")
    assert project.paths("--exclude", f"./b.py,{project.root}/src/c.py") == ["d.py"]


def test_links(project):
    plant(project, "real/z.py")
    os.symlink(project.root, "real/loop")
    os.symlink("real/z.py", "alias.py")
    os.symlink("self.py", "self.py")
    assert project.found(".", "real/../real/z.py") == ["real/z.py:1 GPU102", "self.py:1 GPU901"]


def test_a_named_pipe_does_not_block(project):
    os.mkfifo("pipe.py")
    assert "not a regular file" in project.json()[0]["message"]


def test_an_unreadable_folder_is_reported(project, monkeypatch):
    plant(project, "a.py", "locked/b.py")
    scandir = os.scandir

    def refuse(path):
        if os.fspath(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    assert project.found() == ["a.py:1 GPU102", "locked:1 GPU901"]
    assert "Permission denied" in project.json()[1]["message"]


def test_a_name_that_is_not_utf8(project):
    name = os.fsdecode(b"caf\xe9.py")
    plant(project, name)
    assert project.paths() == [name]
    assert "caf\\udce9.py:1:2" in project.run().out


@pytest.mark.parametrize("arguments", [["-dash.py"], ["--fix", "--", "-dash.py"]])
def test_a_file_name_may_start_with_a_dash(project, arguments):
    plant(project, "-dash.py")
    assert project.run(*arguments).status == (0 if "--fix" in arguments else 1)


def test_a_missing_path_is_a_usage_error(project):
    assert project.run("nowhere.py") == (
        2,
        "",
        "devlint: error: nowhere.py: no such file or folder\n",
    )
