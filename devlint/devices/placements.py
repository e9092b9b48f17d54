"""The calls that are given a device, or that use the current GPU for want of one."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

from devlint.devices.devices import Device, Where, devices, gpus, index_inside, is_spawn_index
from devlint.devices.options import is_configuration
from devlint.ir.memo import remembered
from devlint.ir.terms import (
    Attribute,
    Call,
    Collection,
    Const,
    Format,
    Guards,
    Imported,
    Name,
    Operation,
    Run,
    Term,
)
from devlint.project.classes import is_self
from devlint.project.names import api, last_name, outer_value, qualified
from devlint.project.resolve import HOPS, apis, constant, leaves, only
from devlint.torch_api import cuda, tensors
from devlint.torch_api.words import DEVICE_WORDS, DTYPE_WORDS, words


class Role(Enum):
    MOVE = "moves a tensor or a module"
    CREATE = "makes a tensor or a layer"
    LOAD = "loads a file"
    PIN = "makes a GPU current"
    BLOCK = "makes a GPU current inside a `with`"
    QUERY = "asks about, or waits for, a GPU"
    PARALLEL = "names the GPUs of a wrapper or a group"
    NAME = "builds a `torch.device`"
    HAND_ON = "passes a device to code that is not torch's"


PLACES_DATA = frozenset({Role.MOVE, Role.CREATE, Role.LOAD})


@dataclass(frozen=True, eq=False)
class Placement:
    call: Call
    role: Role
    spec: Term | None
    """The device argument; None where the call means the current GPU without one."""
    gpu_only: bool = False
    """The argument is the number of a GPU, and None is the current one."""
    conditions: Guards = ()
    memo: dict[Any, Any] = field(default_factory=dict)

    @property
    def subject(self) -> Term | None:
        return self.call.receiver if self.role is Role.MOVE else None

    @property
    def follows_a_tensor(self) -> bool:
        """Whether the device is written as the `.device` of some other value."""
        spec = self.spec
        if not isinstance(spec, Attribute) or spec.name != "device" or spec.value is not None:
            return False
        return not (
            is_self(spec.base) or is_configuration(spec.base) or last_name(spec.base)[:1].isupper()
        )

    @property
    def is_ignored(self) -> bool:
        """With one GPU for each process, DDP leaves its outputs there, whatever it is told."""
        is_ddp = api(self.call) in cuda.REPLICATORS - cuda.DATA_PARALLEL
        return is_ddp and self.spec is self.call.argument(None, "output_device")

    @property
    @remembered
    def devices(self) -> tuple[Device, ...]:
        return self.devices_within(HOPS)

    def devices_within(self, hops: int) -> tuple[Device, ...]:
        found: tuple[Device, ...]
        if self.spec is None:
            found = (Device(Where.CURRENT, self.call, self.conditions, is_gpu=True),)
        elif self.gpu_only:
            found = tuple(
                device if device.where is Where.INVALID else replace(gpu, is_gpu=True)
                for device, gpu in zip(devices(self.spec, hops), gpus(self.spec, hops), strict=True)
            )
        else:
            found = devices(self.spec, hops)
        return tuple(device.under(self.call.guards) for device in found)


@remembered
def placements(run: Run) -> list[Placement]:
    return [found for call in run.calls for found in placements_at(call)]


def placement_at(call: Call) -> Placement | None:
    return next(iter(placements_at(call)), None)


@remembered
def placements_at(call: Call) -> tuple[Placement, ...]:
    name = api(call)
    if name in cuda.PARALLEL_KEYWORDS:
        keywords = cuda.PARALLEL_KEYWORDS[name]
        wraps = name in cuda.REPLICATORS
        given = (
            call.argument(1 if wraps and key == "device_ids" else None, key) for key in keywords
        )
        return tuple(Placement(call, Role.PARALLEL, spec) for spec in given if spec)
    found = _function_placement(call, name) if name else _method_placement(call)
    return (found,) if found else ()


def _function_placement(call: Call, name: str) -> Placement | None:
    given = call.argument(None, "device")
    if name == "torch.device":
        return Placement(call, Role.NAME, call)
    if name in cuda.PINS or name in cuda.PIN_BLOCKS:
        role = Role.PIN if name in cuda.PINS else Role.BLOCK
        spec = call.argument(0, "device")
        return Placement(call, role, spec) if spec and not name.endswith("device_of") else None
    if name in cuda.DEVICE_ARGUMENT:
        spec = call.argument(cuda.DEVICE_ARGUMENT[name], "device")
        return None if call.has_stars else Placement(call, Role.QUERY, spec, gpu_only=True)
    if name in cuda.LOADERS:
        spec = call.argument(cuda.LOADERS[name], "map_location")
        return Placement(call, Role.LOAD, spec) if spec else None
    if name in cuda.CUDA_TYPES:
        return Placement(call, Role.CREATE, given, gpu_only=True)
    if name == "torch.set_default_device" and (spec := call.argument(0, "device")):
        return Placement(call, Role.CREATE, spec)
    if name.startswith("torch.") and "autocast" not in name and "GradScaler" not in name:
        return Placement(call, Role.CREATE, given) if given else None
    # An imported object's `.to` is a method like any other.
    return _method_placement(call) if not name.startswith("torch.") else None


def _method_placement(call: Call) -> Placement | None:
    first = call.argument(0, "device")
    if call.method == "from_pretrained" and (whole := _whole_model_device(call)):
        return Placement(call, Role.LOAD, whole)
    if call.method == "cuda" and (_is_library(call.receiver) or holds_no_tensor(call.receiver)):
        return None
    if call.method == "cuda":
        return None if call.has_stars else Placement(call, Role.MOVE, first, gpu_only=True)
    if call.method == "to" and isinstance(first, Const) and holds_no_tensor(call.receiver):
        return None  # A variable in its place would still show which device was chosen.
    if call.method in ("to", "to_empty"):
        spec = call.argument(None, "device") or (first if first and _is_device(first) else None)
        return Placement(call, Role.MOVE, spec) if spec else None
    if call.method == "type" and first:
        if isinstance(first, Const) and first.value in cuda.CUDA_TYPES:
            return Placement(call, Role.MOVE, None)
        return _typed(call, first, Role.MOVE)
    if given := call.argument(None, "device"):
        return Placement(
            call, Role.CREATE if call.method in tensors.NEW_METHODS else Role.HAND_ON, given
        )
    return (
        _typed(call, call.function, Role.CREATE) if "Tensor" in last_name(call.function) else None
    )


def _is_library(receiver: Term | None) -> bool:
    """`cuda()` is then a function of that library, and moves nothing."""
    found = only(receiver, 0)
    if isinstance(found, Name):
        found = outer_value(found)
    return isinstance(found, Imported) and not found.member


def holds_no_tensor(layer: Term | None) -> bool:
    """Moving a layer without weights does nothing, even on a host without a GPU."""
    found = leaves(layer, 0)
    return bool(found) and all(isinstance(built, Call) and _is_stateless(built) for built in found)


def _is_stateless(built: Call) -> bool:
    name = api(built)
    if name in cuda.DATA_PARALLEL:
        return holds_no_tensor(built.argument(0, "module"))
    if name in tensors.LOSS_LAYERS:
        return all(given.keyword and "weight" not in given.keyword for given in built.arguments)
    return name in tensors.STATELESS_LAYERS


def _whole_model_device(call: Call) -> Term | None:
    """The one device that a `device_map` spells out for every layer."""
    given = call.argument(None, "device_map")
    if isinstance(given, Collection) and [constant(key) for key in given.keys] == [""]:
        return given.items[0]
    return given if isinstance(given, Const) and str(given.value).startswith("cuda:") else None


def _typed(call: Call, type_term: Term, role: Role) -> Placement | None:
    for found, guards, _ in apis(type_term):
        if qualified(found) in cuda.CUDA_TYPES:
            return Placement(call, role, None, conditions=guards)
    return None


def _is_device(argument: Term) -> bool:
    """Whether the argument of `.to()` is a device, and not a dtype or a tensor."""
    said = words(last_name(argument))
    if (said & DTYPE_WORDS and not said & DEVICE_WORDS) or qualified(argument).startswith("torch."):
        return False
    if said & DEVICE_WORDS or (isinstance(argument, Attribute) and argument.name == "device"):
        return True
    found = leaves(argument)
    if any(map(_is_a_new_tensor, found)):
        return False  # A number beside it is one that the code turns into a tensor.
    return any(map(_spells_device, found)) or _used_as_device(argument)


def _is_a_new_tensor(leaf: Term) -> bool:
    parts = leaf.operands if isinstance(leaf, Operation) else (leaf,)
    makers = tensors.FACTORIES | tensors.LIKE_FACTORIES
    return any(isinstance(part, Call) and api(part) in makers for part in parts)


def _spells_device(leaf: Term) -> bool:
    if isinstance(leaf, Const):
        return leaf.value is not None
    if isinstance(leaf, Format):
        return True
    if isinstance(leaf, Call) and api(leaf) == "int" and leaf.positional:
        return True
    named = last_name(leaf) or (last_name(leaf.function) if isinstance(leaf, Call) else "")
    return bool(words(named) & DEVICE_WORDS or index_inside(leaf) or is_spawn_index(leaf))


def _used_as_device(argument: Term) -> bool:
    """Whether the body gives the same variable to some `device=`."""
    value = getattr(argument, "value", None)
    return value is not None and any(
        getattr(call.argument(None, "device"), "value", None) is value
        for call in argument.run.calls
    )


def is_a_move(call: Call) -> bool:
    placement = placement_at(call)
    return call.method == "cpu" or (placement is not None and placement.role is Role.MOVE)


def moves_to_host(call: Call) -> bool:
    return call.method == "cpu" or (
        call.method == "to" and names_the_cpu(call.argument(0, "device"))
    )


def names_the_cpu(spec: Term | None) -> bool:
    """Whether it can only be `"cpu"` or `torch.device("cpu")`."""
    return named_kind(only(spec)) == "cpu"


def named_kind(term: Term | None) -> object:
    """`"cuda"` for that string, and for `torch.device("cuda")`."""
    is_wrapped = isinstance(term, Call) and api(term) == "torch.device"
    return constant(term.argument(0) if isinstance(term, Call) and is_wrapped else term)


def is_dtype_only(call: Call, hops: int) -> bool:
    """Whether `.to()` or `.type()` changes the dtype and leaves the device."""
    if call.has_stars:
        return False
    first = call.argument(0)
    if first is None:
        return bool(call.arguments)
    return all(
        (qualified(leaf).startswith("torch.") and not qualified(leaf).endswith("Tensor"))
        or (last_name(leaf) == "dtype" and (call.method == "to" or isinstance(leaf, Attribute)))
        for leaf in leaves(first, hops)
    )


def is_moved(term: Term) -> bool:
    """Whether it is the result of a move on every path, and so no list or number."""
    return all(isinstance(leaf, Call) and leaf.method in ("to", "cuda") for leaf in leaves(term))
