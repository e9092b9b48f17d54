"""Measures devlint beside its peers on transformers, and prints each figure with its target.

    python benchmarks/speed.py [cold] [warm] [server] [scaling]

Run it with the Python that has `devlint[server]`. It downloads transformers, and installs flake8
into an environment of its own, all in a temporary folder that is kept for the next run. Times are
CPU seconds of a command and its workers, start-up included: the best of `--repeats`, except that
the cold run on all of transformers is made once. Needs Linux or macOS and Python 3.11 or later.
Exits 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import os
import platform
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import sources

TRANSFORMERS = "transformers==5.27.1"
TRAINER = "transformers/trainer.py"
MOST_IMPORTED = "transformers/utils/__init__.py"
EDITED_FUNCTIONS = 15
FLAKE8 = "flake8==7.5.0"
DEVLINT = (sys.executable, "-m", "devlint", "check", "--output-format=concise")
BUGGY_FUNCTION = """

def predict_{number}(model, batch, device):
    model.to(device)
    return model(batch.cuda())
"""
SCRIPT_WITH_A_DEVICE = """\
import argparse, torch
parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cuda")
args = parser.parse_args()
device = torch.device(args.device)
net = torch.nn.Linear(4, 4).to(device)
"""


@dataclass(frozen=True, order=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float
    """The peak resident size of the largest process."""
    output: str

    def __str__(self) -> str:
        return f"{self.cpu:.2f} s CPU, {self.wall:.2f} s wall, {self.megabytes:.0f} MB"


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    target: str
    is_met: bool | None
    """None for a figure that is given only for comparison."""


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.folder: Path = options.folder.resolve()
        self.repeats: int = options.repeats
        self.sample: int = options.sample
        self.scale: int = options.scale
        self.folder.mkdir(parents=True, exist_ok=True)

    def best(self, *command: str | Path, cwd: Path) -> Cost:
        return min(measure(*command, cwd=cwd) for _ in range(self.repeats))

    def transformers(self) -> Path:
        # A child's peak memory starts at its parent's, so the wheel is unpacked elsewhere.
        with ProcessPoolExecutor(1) as pool:
            return pool.submit(sources.project, TRANSFORMERS, self.folder).result()

    def peer(self, name: str) -> Path:
        """A command of flake8's environment, which has no plugin to slow it down."""
        programs = self.folder / FLAKE8.replace("==", "-") / "bin"
        if not (programs / name).exists():
            subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
            sources.pip(programs / "python", "install", FLAKE8)
        return programs / name

    def flake8(self, *files: str, cwd: Path) -> Cost:
        command = self.peer("flake8"), "--isolated", "--select=F", "--jobs=1"
        return self.best(*command, *files, cwd=cwd)


def measure(*command: str | Path, cwd: Path) -> Cost:
    # The peers were compiled on installation; an editable devlint must be allowed the same.
    unwanted = ("DEVLINT_", "PYTHONDONTWRITEBYTECODE")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(unwanted)}
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read()
    # A run that gave up early would look fast.
    if process.returncode not in (0, 1) or "Traceback (most" in output or " GPU901 " in output:
        faults = [line for line in output.splitlines() if " GPU901 " in line] or [output[-2000:]]
        sys.exit(f"{' '.join(map(str, command[:6]))} failed in {cwd}:\n" + "\n".join(faults))
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Cost(usage.ru_utime + usage.ru_stime, wall, megabytes, output)


def beside_flake8(work: str, ours: float, flake8: Cost, most: float) -> Row:
    ratio = ours / flake8.cpu
    measured = f"{ours:.2f} s CPU; {ratio:.2f}x flake8's {flake8.cpu:.2f} s"
    return Row(work, measured, f"at most {most}x", ratio <= most)


def cold(bench: Bench) -> Iterator[Row]:
    project = bench.transformers()
    everything = sorted(str(path.relative_to(project)) for path in project.rglob("*.py"))
    files = random.Random(0).sample(everything, bench.sample)
    ours = bench.best(*DEVLINT, "--no-cache", "--jobs=1", *files, cwd=project)
    flake8 = bench.flake8(*files, cwd=project)
    yield beside_flake8(f"{len(files)} files, cold, one process", ours.cpu, flake8, 0.5)
    pyflakes = bench.best(bench.peer("pyflakes"), *files, cwd=project)
    yield Row("The same files with pyflakes", f"{pyflakes.cpu:.2f} s CPU", "", None)


def warm(bench: Bench) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        # A copy, because files get edited.
        project = Path(shutil.copytree(bench.transformers(), Path(scratch, "project")))

        def after_edits(name: str, edit: Callable[[str, int], str], *paths: str) -> Cost:
            original, costs = (project / name).read_text("utf-8"), []
            for number in range(bench.repeats):
                (project / name).write_text(edit(original, number), "utf-8")
                costs.append(measure(*DEVLINT, *paths, cwd=project))
            return min(costs)

        first = measure(*DEVLINT, cwd=project)
        yield Row("All of transformers, cold", str(first), "under 400 MB", first.megabytes < 400)

        again = after_edits(MOST_IMPORTED, lambda text, number: f"# Edit {number}.\n{text}")
        if again.output != first.output:
            sys.exit("the cached run gave other findings than the cold one")
        speedup = first.cpu / again.cpu
        measured = f"{again}; 1/{speedup:.0f} of the cold run"
        work = f"All again, after a comment changes in {MOST_IMPORTED}"
        yield Row(work, measured, "at most 1/20", speedup >= 20)

        planted = '{}\n\ndef planted_{}(batch):\n    return batch.to("cuda:0")\n'
        edited = after_edits(TRAINER, planted.format, TRAINER)
        last_line = (project / TRAINER).read_text("utf-8").count("\n")
        if f"{TRAINER}:{last_line}:" not in edited.output:
            sys.exit("the bug planted in trainer.py was not found")
        flake8 = bench.flake8(TRAINER, cwd=project)
        yield beside_flake8("trainer.py edited, warm cache", edited.cpu, flake8, 1.5)


def server(bench: Bench) -> Iterator[Row]:
    project = bench.transformers()
    session = sys.executable, Path(__file__).resolve().with_name("editing.py"), TRAINER
    opened = bench.best(*session, "0", cwd=project)
    edited = bench.best(*session, str(EDITED_FUNCTIONS), cwd=project)
    each = (edited.cpu - opened.cpu) / (2 * EDITED_FUNCTIONS)
    work = "In the server, one function of trainer.py edited"
    yield beside_flake8(work, each, bench.flake8(TRAINER, cwd=project), 1)
    yield Row("Starting the server and opening that file", str(opened), "", None)


def many_files(size: int) -> dict[str, str]:
    return {f"m{n}.py": "import torch" + BUGGY_FUNCTION.format(number=n) for n in range(size)}


def long_file(size: int) -> dict[str, str]:
    return {"m.py": "import torch" + "".join(BUGGY_FUNCTION.format(number=n) for n in range(size))}


def long_function(size: int) -> dict[str, str]:
    step = "    x = x + torch.ones(1, device=device)\n    if x.sum() > {0}:\n        x = x * 2\n"
    body = "".join(map(step.format, range(size)))
    return {"m.py": f"import torch\ndef f(x, device):\n{body}    return x.cuda()\n"}


def nested_branches(size: int) -> dict[str, str]:
    step = "if a{0}:\n    if b{0}:\n        device = torch.device(args.gpu)\n"
    body = "device = args.device\n" + "".join(map(step.format, range(size)))
    return {"m.py": f"import torch\n{body}def f(x):\n    return x.to(device) + x.cuda()\n"}


def long_import_chain(size: int) -> dict[str, str]:
    link = "from m{0} import f{0}\ndef f{1}(x, device):\n    return f{0}(x.to(device), device)\n"
    files = {f"m{n}.py": link.format(n - 1, n) for n in range(1, size)}
    return {**files, "m0.py": "def f0(x, device):\n    return x.to(device) + x.cuda()\n"}


def script_to_fix(size: int) -> dict[str, str]:
    """Two findings in every three lines."""
    step = "x{0} = torch.ones(4).cuda()\ny{0} = net(x{0}) + torch.zeros(4)\nprint(y{0}.sum())\n"
    return {"m.py": SCRIPT_WITH_A_DEVICE + "".join(map(step.format, range(size // 3)))}


def scaling(bench: Bench) -> Iterator[Row]:
    def once(files: dict[str, str], *flags: str) -> Cost:
        with tempfile.TemporaryDirectory() as scratch:
            for name, text in {**files, "pyproject.toml": ""}.items():
                Path(scratch, name).write_text(text, "utf-8")
            return measure(*DEVLINT, "--no-cache", "--jobs=1", *flags, cwd=Path(scratch))

    shapes = many_files, long_file, long_function, nested_branches, long_import_chain
    cases = [(shape, bench.scale, ()) for shape in shapes]
    for shape, size, flags in (*cases, (script_to_fix, bench.scale // 2, ("--fix",))):
        small, large = (
            min(once(shape(each), *flags) for _ in range(bench.repeats))
            for each in (size, 10 * size)
        )
        time_ratio, memory_ratio = large.cpu / small.cpu, large.megabytes / small.megabytes
        yield Row(
            f"{shape.__name__.replace('_', ' ').capitalize()}, {size} to {10 * size}",
            f"{small.cpu:.2f} to {large.cpu:.2f} s CPU ({time_ratio:.1f}x); "
            f"{memory_ratio:.1f}x the memory",
            "at most 12x",
            max(time_ratio, memory_ratio) <= 12,
        )


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "cold": cold,
    "warm": warm,
    "server": server,
    "scaling": scaling,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--folder", type=Path, default=sources.FOLDER, help="keeps the downloads")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--sample", type=int, default=150, help="files given to the peers")
    parser.add_argument("--scale", type=int, default=300, help="the smaller size in `scaling`")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"unknown part: {', '.join(unknown)}")
    if min(options.repeats, options.sample, options.scale) < 1:
        parser.error("--repeats, --sample and --scale must be at least 1")

    bench = Bench(options)
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    print(f"{TRANSFORMERS}, {FLAKE8}\n")
    print("| Work | Measured | Target | Met |\n|---|---|---|---|", flush=True)
    verdicts = []
    for part in options.parts or PARTS:
        for row in PARTS[part](bench):
            verdict = {True: "yes", False: "no", None: ""}[row.is_met]
            print(f"| {row.work} | {row.measured} | {row.target} | {verdict} |", flush=True)
            verdicts.append(row.is_met)
    return int(False in verdicts)


if __name__ == "__main__":
    sys.exit(main())
