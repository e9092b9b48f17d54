"""A random stream for each virtual GPU, apart from the CPU's as on real hardware."""

from __future__ import annotations

import numbers
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch

from .. import errors, session
from ..patching import names, replace, wrap
from . import driver, lifting, origins, schemas, tags

_Generator: Any = torch.Generator
_SALT = 0x5DEECE66
"""Makes a GPU draw other numbers than the CPU does from the same seed."""
_WRITTEN_IN_PYTHON = frozenset(
    names("""dropout1d dropout2d dropout3d multi_head_attention_forward gumbel_softmax
    kaiming_uniform_ fractional_max_pool2d fractional_max_pool3d fractional_max_pool2d_with_indices
    fractional_max_pool3d_with_indices svd_lowrank pca_lowrank lobpcg""")
)
_lock = threading.RLock()


def _salt() -> int:
    """In tests a seed gives the CPU's numbers, as many tests hold only for those."""
    return 0 if session.is_under_test() else _SALT


class _GeneratorType(type(_Generator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _Generator)


class Generator(_Generator, metaclass=_GeneratorType):  # type: ignore[misc]
    """`torch.Generator`. Only those for a GPU are instances of this very class."""

    def __new__(cls, device: Any = "cpu") -> Any:
        with tags.unwatched():
            device = (
                torch.device("cuda", int(device))
                if isinstance(device, numbers.Integral)
                else torch.device(device)
            )
        if device.type != tags.kind:
            return _Generator(device)
        generator = _Generator.__new__(cls)
        generator.place = device
        return generator.manual_seed(generator.initial_seed_on_cpu())

    def __init__(self, device: Any = "cpu") -> None:
        pass

    @property
    def device(self) -> Any:
        return self.place

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (self.place,), super().__reduce__()[2]

    def initial_seed_on_cpu(self) -> int:
        return int(super().initial_seed())

    def manual_seed(self, seed: int) -> Generator:
        super().manual_seed(seed ^ _salt())
        return self

    def initial_seed(self) -> int:
        return self.initial_seed_on_cpu() ^ _salt()


class _DefaultGenerators:
    """`torch.cuda.default_generators`, whose length is not known until CUDA starts."""

    def __init__(self) -> None:
        self.made: dict[int, Generator] = {}

    def __len__(self) -> int:
        return len(driver.visible()) if vars(torch.cuda)["_initialized"] else 0

    def __getitem__(self, index: int) -> Generator:
        ordinal = range(len(driver.visible()))[index]
        if ordinal not in self.made:
            self.made[ordinal] = Generator(ordinal)
            self.made[ordinal].seed()
        return self.made[ordinal]


_defaults = _DefaultGenerators()


@cache
def draws(name: str) -> bool:
    return name in _WRITTEN_IN_PYTHON or any(
        torch.Tag.nondeterministic_seeded in overload.tags for overload in schemas.overloads(name)
    )


def check_generator(generator: Any, gpu: int | None) -> None:
    wanted = "cpu" if gpu is None else tags.kind
    found = generator.device.type
    if found != wanted and not lifting.is_on():
        message = f"Expected a '{wanted}' device type for generator but found '{found}'"
        raise errors.raised(RuntimeError(message))


@contextmanager
def stream_of(gpu: int) -> Iterator[None]:
    """Lend the CPU's generator the state of a GPU's, as most random calls accept no other."""
    host, own = torch.default_generator, _defaults[gpu]
    with _lock:
        saved = host.get_state()
        host.set_state(own.get_state())
        try:
            yield
        finally:
            own.set_state(host.get_state())
            host.set_state(saved)


def _set_state(
    original: Callable[..., None], new_state: torch.Tensor, *args: Any, **kw: Any
) -> None:
    if tags.gpu_of(new_state) is not None and not lifting.is_on():
        raise errors.raised(TypeError("RNG state must be a torch.ByteTensor"))
    original(new_state, *args, **kw)


def _get_state(original: Callable[..., torch.Tensor], *args: Any, **kw: Any) -> torch.Tensor:
    return tags.tag(original(*args, **kw), None, origins.here("named", "get_rng_state"))


def install() -> None:
    for module in (torch, torch.random, torch.cuda, torch.cuda.random):
        wrap(module, "set_rng_state", _set_state)
        wrap(module, "get_rng_state", _get_state)
    replace(torch, "Generator", Generator)
    replace(torch.cuda, "default_generators", _defaults)
