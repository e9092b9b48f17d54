"""A training step on a virtual GPU against the same step on the plain CPU.

Run `python benchmarks/virtual_overhead.py`. It exits 1 if the ratio is over 1.5, or if the two
end with different weights.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from devlint.runtime.runner import Runner
from devlint.runtime.scenario import Scenario

LIMIT = 1.5
WARM_UP = 10


def train(device: str, width: int, batch: int, steps: int) -> None:
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    layers = [m for _ in range(3) for m in (torch.nn.Linear(width, width), torch.nn.ReLU())]
    model = torch.nn.Sequential(*layers, torch.nn.Linear(width, 10)).to(device)
    inputs, labels = torch.randn(batch, width).to(device), torch.randint(10, (batch,)).to(device)
    # Named, because the default depends on the device.
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-5, foreach=False)
    seconds = []
    for _ in range(WARM_UP + steps):
        start = time.process_time()
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(inputs), labels).backward()
        optimizer.step()
        seconds.append(time.process_time() - start)
    weights = repr([parameter.tolist() for parameter in model.parameters()])
    digest = hashlib.sha256(weights.encode()).hexdigest()
    print(json.dumps([statistics.median(seconds[WARM_UP:]), digest]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("width", 512), ("batch", 256), ("steps", 100), ("rounds", 5)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--train-on", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.train_on:
        train(options.train_on, options.width, options.batch, options.steps)
        return 0
    ratios, digests = [], set()
    arguments = (*sys.argv[1:], "--train-on")
    with Runner("virtual") as runner:
        for _ in range(options.rounds):
            printed = subprocess.check_output([sys.executable, __file__, *arguments, "cpu"])
            scenario = Scenario(expect="cuda:1", arguments=(*arguments, "cuda:1"), timeout=3600)
            seen = runner.run(Path(__file__), scenario)
            if seen.problems:
                sys.exit(f"the virtual run failed: {seen.problems[0].message}")
            (plain, one), (virtual, other) = json.loads(printed), json.loads(seen.stdout)
            print(f"plain CPU {plain * 1000:.2f} ms, virtual GPU {virtual * 1000:.2f} ms")
            ratios.append(virtual / plain)
            digests |= {one, other}
    ratio, identical = statistics.median(ratios), len(digests) == 1
    print(f"median ratio {ratio:.2f}; weights {'identical' if identical else 'DIFFER'}")
    return 0 if ratio <= LIMIT and identical else 1


if __name__ == "__main__":
    sys.exit(main())
