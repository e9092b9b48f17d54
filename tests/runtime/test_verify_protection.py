"""A protected run works as a plain one does, and changes none of the user's files."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pytest

from devlint.runtime import run_fixes, stand_in
from devlint.runtime.program import Command, Module
from devlint.runtime.protection import protect
from devlint.runtime.runner import Runner
from devlint.runtime.scenario import CannotRun, Scenario
from devlint.runtime.verification import verify

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs namespaces or Landlock")

# The limits hold only inside the new user namespace.
NO_NAMESPACES = (
    "echo 0 > /proc/sys/user/max_mnt_namespaces; echo 0 > /proc/sys/user/max_user_namespaces; "
    'exec "$@"'
)
HOSTS = {
    "as it is": [],
    "unprivileged": ["unshare", "--map-user=1000", "--map-group=1000"],
    "no namespaces": ["unshare", "--map-root-user", "sh", "-c", NO_NAMESPACES, "sh"],
}
LARGE = b"w" * (stand_in.LARGEST_COPY + 1)


def skip_without_namespaces():
    if not shutil.which("unshare") or subprocess.call(["unshare", "-rm", "--map-user=1", "true"]):
        pytest.skip("cannot make a user namespace")


def python_under(words, folder):
    if words:
        skip_without_namespaces()
    python = folder / "python"
    python.write_text(f'#!/bin/sh\nexec {shlex.join([*words, sys.executable])} "$@"\n')
    python.chmod(0o755)
    return str(python)


@pytest.fixture(scope="module", params=HOSTS)
def host(request):
    return request.param


@pytest.fixture(scope="module")
def runner(needs_torch, host, tmp_path_factory):
    python = python_under(HOSTS[host], tmp_path_factory.mktemp("bin"))
    with Runner("virtual", python, warm=True) as runner:
        yield runner


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my project, v1: é"
    (folder / "runs" / "old").mkdir(parents=True)
    (folder / "runs" / "old" / "log.txt").write_text("old log")
    (folder / "notes.txt").write_text("notes")
    (folder / "best.pt").write_bytes(LARGE)
    return folder


def state(folder):
    """Names, modes, times, link targets and contents."""
    return {
        path: (
            path.lstat().st_mode,
            path.is_dir() or path.lstat().st_mtime_ns,
            path.readlink() if path.is_symlink() else path.is_file() and hash(path.read_bytes()),
        )
        for path in folder.rglob("*")
    }


@pytest.fixture
def protected(runner, project, tmp_path):
    """Run source text as the project's script, and check that nothing has changed."""

    def protected(source, *, cwd=project, others=(), **scenario):
        script = project / "train.py"
        script.write_text(f"import os, pathlib, shutil, subprocess, sys, torch\n{source}")
        before = state(tmp_path)
        seen = runner.run(
            script,
            Scenario(**scenario),
            cwd=cwd,
            project=project,
            protection=protect(project, cwd, others),
        )
        assert state(tmp_path) == before
        return seen

    return protected


def printed(seen):
    assert seen.problems == []
    return seen.stdout.strip()


def test_the_overlay_is_used_where_the_host_allows_it(protected, host):
    refusal = protected("").overlay_refusal
    if host == "no namespaces":
        assert "creating a mount namespace" in refusal
    elif host == "unprivileged":
        assert refusal is None


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("torch.save([1], 'best.pt'); print(torch.load('best.pt'))", "[1]"),
        ("torch.save([1], 'runs/new.pt'); print(sorted(os.listdir('runs')))", "['new.pt', 'old']"),
        ("open('notes.txt', 'a').write('!'); print(open('notes.txt').read())", "notes!"),
        ("open('best.pt', 'r+').write('ab'); print(open('best.pt').read(4))", "abww"),
        ("os.truncate('best.pt', 2); print(open('best.pt').read())", "ww"),
        ("os.chmod('best.pt', 0o400); print(oct(os.stat('best.pt').st_mode))", "0o100400"),
        ("os.remove('best.pt'); print(os.path.exists('best.pt'))", "False"),
        (
            "os.rename('best.pt', 'b'); open('b', 'a').write('!'); print(open('b').read()[-2:])",
            "w!",
        ),
        ("pathlib.Path('runs/old').rename('kept'); print(open('kept/log.txt').read())", "old log"),
        ("shutil.rmtree('runs'); os.makedirs('runs/old'); print(os.listdir('runs/old'))", "[]"),
        ("shutil.copy2('notes.txt', 'best.pt'); print(open('best.pt').read())", "notes"),
        (
            "log = pathlib.Path(__file__).resolve().parent / 'notes.txt'\n"
            "log.write_text('new'); print(open('notes.txt').read())",
            "new",
        ),
        (
            "import tempfile\nhandle, name = tempfile.mkstemp(); os.write(handle, b'new')\n"
            "os.replace(name, 'best.pt'); print(open('best.pt').read())",
            "new",
        ),
        ("os.system('echo new > notes.txt; rm -r runs'); print(open('notes.txt').read())", "new"),
        (
            "import sqlite3\nsqlite3.connect('study.db').execute('create table t (x)')\n"
            "print(os.path.getsize('study.db') > 0)",
            "True",
        ),
        (
            'subprocess.run([sys.executable, \'-c\', \'open("best.pt", "w").write("child")\'])\n'
            "print(open('best.pt').read())",
            "child",
        ),
    ],
)
def test_a_script_sees_its_own_changes(protected, source, output):
    assert printed(protected(source)) == output


def test_a_run_does_not_see_the_one_before(protected):
    for _ in range(2):
        assert printed(protected("os.makedirs('runs/first'); print('made')")) == "made"


def test_ranks_share_their_files(protected):
    source = (
        "import torch.distributed as dist\ndist.init_process_group('gloo')\n"
        "if dist.get_rank() == 0: torch.save('from 0', 'best.pt')\n"
        "dist.barrier(); print(torch.load('best.pt'))"
    )
    assert printed(protected(source, ranks=2)) == "from 0\nfrom 0"


def test_absolute_paths_in_arguments_and_variables(protected, project):
    source = (
        "for path in sys.argv[1], sys.argv[2].partition('=')[2], os.environ['OUT']:\n"
        "    open(path, 'a').write('!')\n"
        "print(open('notes.txt').read(), sys.argv[1])"
    )
    path = str(project / "notes.txt")
    seen = protected(source, arguments=(path, f"--out={path}"), environment=(("OUT", path),))
    assert printed(seen) == f"notes!!! {path}"


def test_an_absolute_path_in_the_code_is_covered_or_stopped(protected, project):
    seen = protected(f"torch.save(1, {str(project / 'notes.txt')!r})")
    if seen.overlay_refusal:
        [problem] = seen.problems
        assert (problem.category, problem.line.number) == ("not-supported", 2)
        assert f"a write to {project / 'notes.txt'}" in problem.message
    else:
        assert seen.outcome == "passed"


def test_another_program_cannot_overwrite_a_large_file(protected):
    seen = protected("os.system('echo new > best.pt'); print(open('best.pt').read(3))")
    assert printed(seen) == ("www" if seen.overlay_refusal else "new")


def test_links_that_lead_out_of_the_project(protected, project, tmp_path):
    for name in ("disk", "models", "later"):
        (tmp_path / name).mkdir()
    (tmp_path / "models" / "last.pt").write_text("weights")
    (project / "runs" / "old" / "out").symlink_to(tmp_path / "disk")
    (project / "last.pt").symlink_to("../models/last.pt")
    (project / "missing").symlink_to(tmp_path / "later" / "file")
    (project / "quiet").symlink_to(os.devnull)
    (project / "loop").symlink_to("loop")
    source = (
        "for name in 'runs/old/out/a.txt', 'last.pt', 'missing', 'quiet':\n"
        "    open(name, 'a').write('!'); print(open(name).read())"
    )
    assert printed(protected(source)) == "!\nweights!\n!"


@pytest.mark.parametrize("cwd", [".", "elsewhere", "my project, v1: é/runs"])
def test_another_working_directory(protected, tmp_path, cwd):
    (tmp_path / cwd).mkdir(exist_ok=True)
    source = "open('here', 'x'); open(sys.path[0] + '/there', 'x'); print(os.getcwd())"
    assert printed(protected(source, cwd=tmp_path / cwd)) == str(tmp_path / cwd)


def test_a_folder_that_the_user_names(protected, tmp_path):
    (tmp_path / "out").mkdir()
    source = "open(sys.argv[1] + '/a', 'x'); print(os.listdir(sys.argv[1]))"
    seen = protected(source, others=[tmp_path / "out"], arguments=(str(tmp_path / "out"),))
    assert printed(seen) == "['a']"


def test_the_temporary_folder_may_be_protected_too(protected, project, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(project))
    seen = protected("torch.ones(1).cuda(); open('new', 'x')")
    assert (seen.outcome, seen.gpus) == ("passed", {0})


def test_data_is_read_in_place(protected, project, monkeypatch):
    monkeypatch.setattr(stand_in, "DATA_SET_ENTRIES", 20)
    for number in range(30):
        (project / "data" / str(number % 3)).mkdir(parents=True, exist_ok=True)
        (project / "data" / str(number % 3) / f"{number}.txt").write_text(str(number))
    source = (
        "print(sum(int(path.read_text()) for path in pathlib.Path('data').rglob('*.txt')))\n"
        "print(os.stat('best.pt').st_ino, os.stat('data/0/0.txt').st_ino)"
    )
    inodes = [(project / name).stat().st_ino for name in ("best.pt", "data/0/0.txt")]
    assert printed(protected(source)) == f"435\n{inodes[0]} {inodes[1]}"


@pytest.mark.parametrize(
    "change",
    [
        "torch.save(1, 'data/cache.pt')",
        "os.mkdir('data/processed')",
        "os.remove('data/0')",
        "os.replace('notes.txt', 'data/0')",
        "os.chmod('data/0', 0o400)",
        "shutil.rmtree('data')",
    ],
)
def test_a_change_to_a_data_set_is_covered_or_stopped(protected, project, monkeypatch, change):
    monkeypatch.setattr(stand_in, "DATA_SET_ENTRIES", 5)
    (project / "data").mkdir()
    for number in range(6):
        (project / "data" / str(number)).touch()
    seen = protected(f"os.makedirs('data/.', exist_ok=True); print('began')\n{change}")
    outcome = "not-supported" if seen.overlay_refusal else "passed"
    assert (seen.outcome, seen.stdout) == (outcome, "began\n")


def test_reports_hold_the_users_paths_and_no_bytecode_is_left(protected, project):
    helper = project / "helper.py"
    helper.write_text("import torch\ntorch.ones(1).cuda()\n1 / 0\n")
    seen = protected("import helper")
    assert seen.modules == [helper, project / "train.py"]
    assert [(p.line.path, p.line.number) for p in seen.problems] == [(helper, 3)]
    assert {touch.line.path for touch in seen.processes[0].touches} == {helper}
    assert f'File "{helper}", line 3' in seen.processes[0].stderr


def test_a_hang_is_located_and_stopped(protected, project):
    seen = protected("import time; print(os.getpid()); time.sleep(600)", timeout=2)
    assert [(p.category, p.line.path) for p in seen.problems] == [("timeout", project / "train.py")]
    assert not Path("/proc", seen.stdout.strip()).exists()


def test_the_rewritten_code_runs(runner, project):
    (project / "helper.py").write_text("print('old')")
    (project / "train.py").write_text("import helper")
    seen = runner.run(
        project / "train.py",
        Scenario(),
        project=project,
        rewritten={project / "helper.py": b"print('new')"},
        protection=protect(project, project),
    )
    assert printed(seen) == "new"


def test_a_volume_mounted_inside_the_project(needs_torch, project, tmp_path):
    (tmp_path / "volume").mkdir()
    (tmp_path / "volume" / "rows").write_text("rows")
    (project / "data").mkdir()
    mount = 'mount --bind ../volume data && exec "$@"'
    (project / "train.py").write_text(
        "open('data/rows', 'a').write('!'); print(open('data/rows').read())"
    )
    words = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    skip_without_namespaces()
    command = [sys.executable, "-m", "devlint", "verify", "--backend", "virtual", "train.py"]
    report = subprocess.check_output([*words, *command], cwd=project, text=True)
    assert "| rows!\n" in report
    assert (tmp_path / "volume" / "rows").read_text() == "rows"


def test_without_any_help_from_the_kernel_only_a_whole_copy_runs(needs_torch, project, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(
        "import sys, sysconfig; sysconfig.get_config_vars(); sys.platform = 'darwin'"
    )
    (project / "train.py").write_text("open('notes.txt', 'w').write('new'); print('ran')")
    with Runner("virtual", environment={"PYTHONPATH": str(tmp_path / "site")}) as runner:

        def run():
            scenario = Scenario(environment=(("PYTHONPATH", ""),))
            protection = protect(project, project)
            return runner.run(project / "train.py", scenario, cwd=project, protection=protection)

        with pytest.raises(CannotRun, match=r"best\.pt: it is too large to copy.*needs Linux"):
            run()
        (project / "best.pt").unlink()
        assert printed(run()) == "ran"
    assert (project / "notes.txt").read_text() == "notes"


def test_the_repository_around_a_nested_project_is_protected(project, tmp_path):
    (tmp_path / ".git").mkdir()
    assert protect(project, project).folders == (tmp_path,)


@pytest.mark.parametrize(("name", "cause"), [("/", "folder of its own"), ("absent", "no such")])
def test_what_cannot_be_protected_is_named(project, name, cause):
    with pytest.raises(CannotRun, match=cause):
        protect(project, project, [project / name])


@pytest.mark.parametrize(
    ("program", "arguments"),
    [(Module("pytest"), ()), (Command("sh"), ("-c", "echo > log.txt; python -m pytest"))],
    ids=["module", "command"],
)
def test_a_suite_is_mended_in_private(runner, project, tmp_path, monkeypatch, program, arguments):
    monkeypatch.chdir(project)
    library = "import torch\ndef shift(x):\n    return x + torch.arange(2{})\n"
    (project / "lib.py").write_text(library.format(""))
    (project / "test_lib.py").write_text(
        "import lib, torch\ndef test_it():\n    lib.shift(torch.ones(2).cuda())\n"
    )
    before = state(tmp_path)
    mender = partial(run_fixes.mend, may_edit=lambda _path: True)
    scenario = Scenario(arguments=arguments)
    result = verify(runner, program, scenario, lambda _: {}, project, mender=mender)
    assert result.verdict == "fixed"
    assert result.rewrites[project / "lib.py"].fixed.decode() == library.format(", device=x.device")
    assert state(tmp_path) == before
