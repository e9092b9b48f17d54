"""What a body is for, by its callers and by its own, its class's and its file's name."""

from __future__ import annotations

from devlint.ir.terms import Call, Run, Term, remembered, written_parts
from devlint.project.callers import reads_of, uses
from devlint.project.classes import is_module_class, outside_bases, owner_of
from devlint.project.names import api, last_name
from devlint.torch_api import tensors
from devlint.torch_api.words import GPU_WORDS, HOST_WORDS, OBJECTIVE_WORDS, SETUP_WORDS, words

_CALLER_LEVELS = 3
_HOLDS_HOST_LAYERS = frozenset({"test", "tests", "testing", "transforms", "onnx", "onnxexport"})
_TRACING_WORDS = frozenset({"fx", "tracing", "onnx"})
_RUNS_ON_HOST = frozenset({"export", "onnx", "trace", "dummy", "example", "flops", "serialize"})


@remembered
def is_named_for_host(run: Run) -> bool:
    """Whether it prepares or shows data, which is work for the CPU."""
    function, owner = run.function, owner_of(run)
    path, root = run.module.path, run.module.project.files.root
    inside = path.relative_to(root) if path.is_relative_to(root) else path
    said = frozenset().union(*map(words, (path.stem, *inside.parts[:-1])))
    if function and words(function.name) & _RUNS_ON_HOST:
        return True
    if function and not owner and words(function.name) & OBJECTIVE_WORDS:
        return bool(said & HOST_WORDS)  # Its other words only say what it is a loss of.
    if owner and is_module_class(owner):
        is_step = function is not None and function.name in ("__init__", *tensors.NETWORK_STEPS)
        is_helper = (
            not is_step and "forward" not in owner.members and words(owner.name) & HOST_WORDS
        )
        return bool(said & _HOLDS_HOST_LAYERS or is_helper)
    if function:
        said = said.union(
            *map(words, (function.dotted_name, *(outside_bases(owner) if owner else ())))
        )
    return bool(said & HOST_WORDS) or (function is not None and function.name == "__getitem__")


def is_test_support(run: Run) -> bool:
    """Whether it is in a library's `testing` package, whose devices come from a list of cases."""
    files, path = run.module.project.files, run.module.path
    folders = (folder for folder in path.parents if files.root in folder.parents)
    return any(folder.name == "testing" and files.is_in_a_package(folder) for folder in folders)


def is_masked_by_its_launcher(run: Run) -> bool:
    """Ray shows a task or an actor only the GPUs that it asks for."""
    function, owner = run.function, owner_of(run)
    decorators = [*(function.decorators if function else ()), *(owner.decorators if owner else ())]
    return any(
        isinstance(term, Call) and api(term) == "ray.remote" and term.argument(None, "num_gpus")
        for term in decorators
    )


def is_for_tracing(term: Term) -> bool:
    """Whether a test on the way says that the code is being traced or exported."""
    return any(
        guard.holds and words(last_name(part)) & _TRACING_WORDS
        for guard in term.guards
        if getattr(guard.test, "operator", "") != "not"
        for part in written_parts(guard.test)
    )


def is_gpu_by_name(run: Run) -> bool:
    """Whether it is for GPUs only."""
    named = [run.function.dotted_name] if run.function else []
    module = run.module
    # A script called `train_gpu.py` is no more bound to a GPU than any other.
    if module.project.files.find_module("", 1, module.path) != module.path.parent:
        named.append(module.path.stem)
    return any(words(name) & GPU_WORDS for name in named)


def is_a_gpu_test(run: Run) -> bool:
    """Whether it is in a test that is marked for a GPU, itself or through its class or file."""
    function, owner = run.function, owner_of(run)
    while function and function.outer:
        function = function.outer
    is_a_test = (function and function.name.startswith("test")) or (
        owner and "test" in words(owner.name)
    )
    marks = [*(function.decorators if function else ()), *(owner.decorators if owner else ())]
    marks += filter(None, [run.module.run.final.get("pytestmark")])
    return bool(is_a_test) and any(
        words(last_name(part)) & GPU_WORDS for mark in marks for part in written_parts(mark)
    )


def is_host_code(run: Run, budget: int = _CALLER_LEVELS) -> bool:
    """Whether a body works on the CPU by design: it prepares data, or only such code calls it."""
    if is_named_for_host(run):
        return True
    function = run.function
    if function is None or function.name == "forward" or not budget:
        return False
    if function.owner and function.name == "__call__":
        return any(_is_a_transform(use.call) for use in uses(function.owner))
    found = uses(function)
    return bool(found) and all(
        any(given.keyword == "collate_fn" for given in use.call.arguments)
        or is_host_code(use.call.run, budget - 1)
        for use in found
    )


def _is_a_transform(built: Call) -> bool:
    """Whether a new object goes into an input pipeline."""
    return any(
        built in written_parts(given.value)
        for call in built.run.calls
        for given in call.arguments
        if last_name(call.function) == "Compose" or words(given.keyword or "") & HOST_WORDS
    )


def is_set_up(run: Run, budget: int = 2) -> bool:
    """Whether a module's method runs while it is built, before anything can move it."""
    function = run.function
    if function is None or function.name == "forward":
        return False
    if function.name == "__init__" or (
        words(function.name) & SETUP_WORDS
        and not words(function.name) & {"hidden", "state", "states"}
    ):
        return True
    users = [read for read in reads_of(function) if read.run is not run] if budget else []
    return bool(users) and all(is_set_up(term.run, budget - 1) for term in users)
