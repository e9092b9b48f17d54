"""Runs each argument as a program of its own, and prints a line on what came of it."""

from __future__ import annotations

import importlib
import json
import sys
from typing import Any

torch: Any = importlib.import_module("torch")


def attempt(source: str) -> dict[str, str | None]:
    scope = {"torch": torch, "nn": torch.nn, "F": torch.nn.functional}
    try:
        exec(source, scope)
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}".splitlines()[0], "device": None}
    result: Any = scope.get("result")
    first = result[0] if isinstance(result, tuple | list) else result
    return {"error": None, "device": first.device.type if torch.is_tensor(first) else None}


if __name__ == "__main__":
    for each in sys.argv[1:]:
        outcome = attempt(each)
        # A kernel that was handed CPU memory fails only here, and that is no refusal.
        torch.cuda.synchronize()
        print(json.dumps(outcome), flush=True)
