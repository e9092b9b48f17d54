import os

import pytest

from .scripted import analysed


@pytest.fixture
def warm(project):
    project.write("a.py", 'needs("b.py")\n"cuda:0"\n')
    project.write("b.py", "x.cuda()\n")
    project.write("c.py", "(\n")
    project.cold = project.json()
    analysed.clear()
    return project


def entries(project):
    return [path for path in project.root.glob(".devlint_cache/*/*") if path.is_file()]


def test_a_second_run_analyses_nothing_and_reports_the_same(warm):
    assert warm.json() == warm.cold
    assert warm.found("--select", "GPU101", "a.py") == ["a.py:2 GPU101"]
    assert analysed == []
    assert warm.read(".devlint_cache/.gitignore") == "*\n"


def test_notices_an_edit_of_the_same_size_and_time_in_a_dependency(warm):
    status = os.stat("b.py")
    warm.write("b.py", "TRIGGER \n")
    os.utime("b.py", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert warm.found("a.py") == ["a.py:1 GPU102", "a.py:2 GPU101"]


def test_an_unused_suppression_is_still_reported_from_the_cache(project):
    project.write("a.py", "x  # noqa: GPU102\n")
    assert project.found() == project.found() == ["a.py:1 GPU902"]
    assert analysed == ["a.py"]


def test_notices_settings_that_the_engine_reads(warm):
    warm.write("devlint.toml", "pin-functions = ['setup']")
    warm.run("b.py")
    assert analysed == ["b.py"]


def test_notices_another_build_of_devlint(warm, monkeypatch):
    monkeypatch.setattr("devlint.driver.cache._installed_code", lambda: "newer")
    warm.run("b.py")
    assert analysed == ["b.py"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-9],
        lambda data: b"\xff" * 99,
        lambda data: data[:-20] + bytes([data[-20] ^ 1]) + data[-19:],
    ],
)
def test_a_damaged_entry_is_a_miss(warm, damage):
    for entry in entries(warm):
        entry.write_bytes(damage(entry.read_bytes()))
    assert warm.json() == warm.cold
    assert analysed == ["a.py", "b.py", "c.py"]


def test_a_cache_that_cannot_be_written_is_no_error(warm):
    assert warm.json("--cache-dir", "a.py/cache") == warm.cold


def test_a_cache_in_a_folder_with_other_files_does_not_hide_them_from_git(warm):
    warm.run("--cache-dir", ".")
    assert not os.path.exists(".gitignore")


def test_no_cache_neither_reads_nor_writes(warm):
    warm.write("d.py", "")
    warm.run("--no-cache")
    assert (len(analysed), len(entries(warm))) == (4, 3)


def test_a_fault_outside_the_engine_costs_one_file_too(warm, monkeypatch):
    def fail(lines):
        if "needs" in lines.text:
            raise IndexError
        return []

    monkeypatch.setattr("devlint.driver.screening.find_suppressions", fail)
    assert warm.found("a.py", "b.py") == ["a.py:1 GPU901", "b.py:1 GPU102"]


def test_an_internal_error_costs_one_file_and_is_not_cached(project):
    project.write("a.py", "RAISE\n")
    project.write("b.py", "x.cuda()\n")
    fault, other = project.json()
    assert fault["message"].startswith("internal error in devlint: KeyError at devlint.")
    assert (fault["code"], other["code"], len(entries(project))) == ("GPU901", "GPU102", 1)
