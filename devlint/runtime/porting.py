"""Shows a port: the program gains its targets, and does on GPUs what it did before."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from devlint.runtime import render
from devlint.runtime.scenario import Scenario, on_target
from devlint.runtime.verification import Rewrite, Verdict, Verification

_WORST_FIRST: tuple[Verdict, ...] = (
    "interrupted",
    "not supported",
    "broken by the fix",
    "not fixed",
    "inconclusive",
    "changed by the fix",
    "fixed",
    "already fine",
)
_HOSTS = {"cpu": "a host without a GPU", "mps": "a simulated Mac", "cuda": "a host with CUDA"}


@dataclass(frozen=True)
class Port:
    hosts: Mapping[str, Verification]
    """For each target, and then for "cuda" if the targets pass."""

    def verdict_on(self, host: str) -> Verdict:
        seen = self.hosts[host]
        is_moved = host == "cuda" and seen.verdict == "already fine" and seen.devices_changed
        return "changed by the fix" if is_moved else seen.verdict

    @property
    def verdict(self) -> Verdict:
        return min(map(self.verdict_on, self.hosts), key=_WORST_FIRST.index)

    @property
    def rewrites(self) -> dict[Path, Rewrite]:
        return {path: new for seen in self.hosts.values() for path, new in seen.rewrites.items()}


def verify_port(
    verify: Callable[[Scenario], Verification],
    scenario: Scenario,
    targets: Sequence[str],
) -> Port:
    """`verify` must make the same edits on every host, so that the verdicts are of one program."""
    port = Port({target: verify(on_target(scenario, target)) for target in targets})
    if port.verdict not in ("fixed", "already fine"):
        return port
    return Port({**port.hosts, "cuda": verify(scenario)})


def port_text(port: Port, passed_over: Sequence[Path], written: Collection[Path]) -> str:
    sections = []
    shown: set[Path] = set()
    for host, seen in port.hosts.items():
        unseen = {path: new for path, new in seen.rewrites.items() if path not in shown}
        shown.update(unseen)
        report = render.verify_text(replace(seen, rewrites=unseen), None, passed_over)
        body = report.rpartition("\n")[0]
        sections.append(f"==== on {_HOSTS[host]} ====\n{body}\n")
    lines = [f"on {_HOSTS[host]}: {_summary(port, host)}" for host in port.hosts]
    if written:
        lines.append(f"Wrote {len(written)} file{'s' * (len(written) != 1)}.")
    return "\n".join([*sections, *lines, f"verdict: {port.verdict}"])


def _summary(port: Port, host: str) -> str:
    verdict = port.verdict_on(host)
    if verdict == "fixed":
        return "fails before, passes after"
    if host != "cuda" or verdict != "already fine" or port.hosts[host].after is None:
        return verdict
    hedge = ", but for what varies between runs" * port.hosts[host].output_changed
    return f"passes before and after, with the same results{hedge}"


def port_json(port: Port, passed_over: Sequence[Path], written: Sequence[Path]) -> str:
    """That of a plain `verify` on the first target, with every host's under `hosts`."""
    hosts = {
        host: {**render.verify_json(seen, passed_over, written), "verdict": port.verdict_on(host)}
        for host, seen in port.hosts.items()
    }
    first = next(iter(hosts.values()))
    return json.dumps({**first, "verdict": port.verdict, "hosts": hosts}, indent=2)
