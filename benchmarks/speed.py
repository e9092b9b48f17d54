"""Measures devlint beside its peers on transformers, and prints each figure with its target.

    python benchmarks/speed.py [peers] [whole] [scaling]

Run it with the Python that has devlint. It downloads transformers, and installs each peer into an
environment of its own, all in a temporary folder that is kept for the next run. Times are CPU
seconds of a command and its workers, start-up included: the best of `--repeats`, except that the
two longest runs, TorchFix and the cold whole, are made once. Needs Linux or macOS and Python 3.11
or later. Exits 1 if a target is missed.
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
TORCHFIX = "torchfix==0.7.0"
FLAKE8 = "flake8==7.5.0"
DEVLINT = (sys.executable, "-m", "devlint", "check", "--output-format=concise")
BUGGY_FUNCTION = """

def predict_{number}(model, batch, device):
    model.to(device)
    return model(batch.cuda())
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
        self.with_torchfix: bool = not options.no_torchfix
        self.folder.mkdir(parents=True, exist_ok=True)

    def best(self, *command: str | Path, cwd: Path) -> Cost:
        return min(measure(*command, cwd=cwd) for _ in range(self.repeats))

    def transformers(self) -> Path:
        # A child's peak memory starts at its parent's, so the wheel is unpacked elsewhere.
        with ProcessPoolExecutor(1) as pool:
            return pool.submit(sources.project, TRANSFORMERS, self.folder).result()

    def peer(self, name: str, requirement: str) -> Path:
        """A peer's command, in an environment with no other flake8 plugin to slow it down."""
        programs = self.folder / requirement.replace("==", "-") / "bin"
        if not (programs / name).exists():
            subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
            sources.pip(programs / "python", "install", requirement)
        return programs / name

    def flake8(self) -> tuple[str | Path, ...]:
        return (self.peer("flake8", FLAKE8), "--isolated", "--select=F", "--jobs=1")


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


def peers(bench: Bench) -> Iterator[Row]:
    project = bench.transformers()
    everything = sorted(str(path.relative_to(project)) for path in project.rglob("*.py"))
    files = random.Random(0).sample(everything, bench.sample)
    ours = bench.best(*DEVLINT, "--no-cache", "--jobs=1", *files, cwd=project)
    yield Row(f"{len(files)} files, cold, one process", str(ours), "", None)

    def beside(name: str, theirs: Cost, factor: int) -> Row:
        ratio = theirs.cpu / ours.cpu
        measured = f"{theirs.cpu:.2f} s CPU; devlint is {ratio:.1f}x as fast"
        return Row(f"The same with {name}", measured, f"{factor}x", ratio >= factor)

    if bench.with_torchfix:
        # Once is enough for a run of minutes.
        torchfix = (bench.peer("torchfix", TORCHFIX), "--jobs=1")
        yield beside("TorchFix", measure(*torchfix, *files, cwd=project), 25)
    yield beside("flake8 --select=F", bench.best(*bench.flake8(), *files, cwd=project), 2)
    pyflakes = bench.peer("pyflakes", FLAKE8)
    yield beside("pyflakes (a stretch goal)", bench.best(pyflakes, *files, cwd=project), 1)


def whole(bench: Bench) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        # A copy, because one file gets edited.
        project = Path(shutil.copytree(bench.transformers(), Path(scratch, "project")))
        cold = measure(*DEVLINT, cwd=project)
        yield Row("All of transformers, cold", str(cold), "under 500 MB", cold.megabytes < 500)

        warm = bench.best(*DEVLINT, cwd=project)
        if warm.output != cold.output:
            sys.exit("the cached run gave other findings than the cold one")
        speedup = cold.cpu / warm.cpu
        yield Row("Again, unchanged", f"{warm}; {speedup:.1f}x as fast", "20x", speedup >= 20)
        imports = measure(sys.executable, "-X", "importtime", *DEVLINT[1:], cwd=project).output
        loads_parser = "libcst" in imports
        yield Row(
            "That run imports libcst", "yes" if loads_parser else "no", "no", not loads_parser
        )

        trainer = project / "transformers" / "trainer.py"
        original = trainer.read_text("utf-8")
        edits = []
        for number in range(bench.repeats):
            planted = f'\n\ndef planted_{number}(batch):\n    return batch.to("cuda:0")\n'
            trainer.write_text(original + planted, "utf-8")
            edits.append(measure(*DEVLINT, trainer, cwd=project))
        edited = min(edits)
        last_line = trainer.read_text("utf-8").count("\n")
        if f"trainer.py:{last_line}:" not in edited.output:
            sys.exit("the bug planted in trainer.py was not found")
        flake8 = bench.best(*bench.flake8(), trainer, cwd=project)
        ratio = edited.cpu / flake8.cpu
        measured = f"{edited}; {ratio:.1f}x flake8's {flake8.cpu:.2f} s"
        yield Row("trainer.py edited, warm cache", measured, "at most 3x", ratio <= 3)

        alone = bench.best(*DEVLINT, "--no-cache", trainer, cwd=project)
        share = alone.cpu / cold.cpu
        measured = f"{alone}; {share:.0%} of the cold run"
        yield Row("trainer.py, no cache", measured, "at most 10%", share <= 0.1)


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


def scaling(bench: Bench) -> Iterator[Row]:
    def cost(files: dict[str, str]) -> Cost:
        with tempfile.TemporaryDirectory() as scratch:
            for name, text in {**files, "pyproject.toml": ""}.items():
                Path(scratch, name).write_text(text, "utf-8")
            return bench.best(*DEVLINT, "--no-cache", "--jobs=1", cwd=Path(scratch))

    for shape in (many_files, long_file, long_function, nested_branches, long_import_chain):
        small, large = cost(shape(bench.scale)), cost(shape(10 * bench.scale))
        time_ratio, memory_ratio = large.cpu / small.cpu, large.megabytes / small.megabytes
        yield Row(
            f"{shape.__name__.replace('_', ' ').capitalize()}, {bench.scale} to {10 * bench.scale}",
            f"{small.cpu:.2f} to {large.cpu:.2f} s CPU ({time_ratio:.1f}x); "
            f"{memory_ratio:.1f}x the memory",
            "at most 12x",
            max(time_ratio, memory_ratio) <= 12,
        )


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "peers": peers,
    "whole": whole,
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
    parser.add_argument("--no-torchfix", action="store_true", help="skip the slowest peer")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"unknown part: {', '.join(unknown)}")
    if min(options.repeats, options.sample, options.scale) < 1:
        parser.error("--repeats, --sample and --scale must be at least 1")

    bench = Bench(options)
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    print(f"{TRANSFORMERS}, {TORCHFIX}, {FLAKE8}\n")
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
