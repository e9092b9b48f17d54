"""Runs one probe, named by its argument. Nothing here knows which back end it is on."""

from __future__ import annotations

import importlib
import multiprocessing
import os
import re
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

# Untyped, because many probes make calls that are wrong on purpose.
torch: Any = importlib.import_module("torch")
cuda, dist, nn = torch.cuda, torch.distributed, torch.nn
Body = Callable[[], None]


def probe(number: int, **scenario: object) -> Callable[[Body], Body]:
    """Marks a probe. The launcher reads the arguments from the source."""
    return lambda body: body


@contextmanager
def raises(kind: type[Exception], pattern: str = "") -> Iterator[None]:
    try:
        yield
    except kind as error:
        assert re.search(pattern, str(error)), f"{error!r} does not match {pattern!r}"
    else:
        raise AssertionError(f"no {kind.__name__} was raised")


def on(device: str, *tensors: Any) -> None:
    found = [str(tensor.device) for tensor in tensors]
    assert set(found) == {device}, f"expected {device}, found {found}"


def ones(device: str = "cuda", size: int = 2) -> Any:
    return torch.ones(size, device=device)


def contexts() -> list[int]:
    return [gpu for gpu in range(cuda.device_count()) if torch._C._cuda_hasPrimaryContext(gpu)]


def in_new_thread(function: Callable[[], Any]) -> Any:
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def in_fork(function: Body) -> None:
    child = multiprocessing.get_context("fork").Process(target=function)
    child.start()
    child.join()
    assert child.exitcode == 0


@probe(1, touches=(0,))
def moved_tensor_carries_an_index() -> None:
    x = torch.ones(2).to("cuda")
    on("cuda:0", x)
    assert x.cuda() is x
    assert x.device != torch.device("cuda")
    assert x.get_device() == 0


@probe(2, gpus=2)
def bare_cuda_moves_to_current() -> None:
    x = ones("cuda:1")
    on("cuda:0", x.cuda(), x.to("cuda"))
    on("cuda:1", x.to(None), x.type("torch.cuda.FloatTensor"))


@probe(3, gpus=2, touches=(1,))
def current_is_read_at_each_use() -> None:
    device = torch.device("cuda")
    cuda.set_device(1)
    on("cuda:1", torch.ones(2).to(device))
    on("cpu", torch.ones(2))


@probe(4, gpus=2, touches=(1,))
def results_follow_operands() -> None:
    x = ones("cuda:1")
    on("cuda:1", x + x, x.new_zeros(2), torch.ones(2).type_as(x))


@probe(5, gpus=2)
def device_block_restores_current() -> None:
    with cuda.device(1):
        cuda.set_device(1)
        assert cuda.current_device() == 1
    assert cuda.current_device() == 0


@probe(6, gpus=2)
def new_thread_starts_on_zero() -> None:
    cuda.set_device(1)
    assert in_new_thread(cuda.current_device) == 0


@probe(7, gpus=2)
def default_device_is_not_current() -> None:
    torch.set_default_device("cuda:1")
    on("cuda:1", torch.empty(1))
    on("cuda:0", torch.empty(1).cuda())
    on("cpu", in_new_thread(lambda: torch.empty(1)))


@probe(8, touches=())
def set_device_needs_an_index() -> None:
    for name in ("cuda", "cpu"):
        with raises(ValueError):
            cuda.set_device(name)
    cuda.set_device(-1)
    assert not cuda.is_initialized()


@probe(9)
def ordinal_is_checked_on_use() -> None:
    cuda.init()
    beyond = torch.device("cuda", cuda.device_count())
    with raises(RuntimeError, "invalid device ordinal"):
        cuda.set_device(beyond.index)
    with raises(RuntimeError, "invalid device ordinal"):
        torch.ones(2).to(beyond)


@probe(10)
def cuda_rejects_cpu_and_negatives() -> None:
    x = torch.ones(2)
    for move, target in ((x.cuda, "cpu"), (x.cuda, -1), (x.to, -1)):
        with raises(RuntimeError):
            move(target)


@probe(11)
def positional_non_blocking() -> None:
    x = torch.ones(2)
    on("cuda:0", x.cuda(0, True))
    on("cpu", x.to(0, True))
    assert x.to(0, True).dtype == torch.int64
    with raises(TypeError):
        x.to(torch.device("cuda:0"), True)


@probe(12)
def only_cpu_scalars_mix() -> None:
    on("cuda:0", ones() + torch.tensor(1.0))
    with raises(RuntimeError, "same device"):
        ones() + torch.ones(1)
    with raises(RuntimeError, "same device"):
        torch.ones(2) + torch.tensor(1.0, device="cuda")


@probe(13, gpus=2)
def two_gpus_never_mix() -> None:
    for other in (ones("cuda:0"), torch.tensor(1.0, device="cuda:0")):
        with raises(RuntimeError, "same device"):
            ones("cuda:1") + other
    on("cuda:1", ones("cuda:1").copy_(ones("cuda:0")))


@probe(14)
def indices_may_stay_on_cpu() -> None:
    index = torch.tensor([0])
    on("cuda:0", ones()[index])
    with raises(RuntimeError, "same device"):
        torch.ones(2)[index.cuda()]
    with raises(RuntimeError, "same device"):
        ones().index_select(0, index)


@probe(15)
def only_slice_assignment_copies() -> None:
    x = ones()
    x[:] = torch.zeros(2)
    on("cuda:0", x)
    with raises(RuntimeError, "same device"):
        x[torch.tensor([0, 1])] = torch.zeros(2)
    with raises(RuntimeError, "same device"):
        torch.stack([x[0], torch.tensor(1.0)])


@probe(16)
def packed_lengths_stay_on_cpu() -> None:
    batch, lengths = torch.ones(2, 2, 1, device="cuda"), torch.tensor([2, 1])
    with raises(RuntimeError, "1D CPU int64"):
        nn.utils.rnn.pack_padded_sequence(batch, lengths.cuda())
    packed = nn.utils.rnn.pack_padded_sequence(batch, lengths)
    on("cuda:0", packed.data)
    on("cpu", packed.batch_sizes)


@probe(17, needs=("numpy",))
def numpy_needs_cpu() -> None:
    with raises(TypeError, "to numpy"):
        ones().numpy()


@probe(18)
def module_moves_in_place() -> None:
    layer = nn.Linear(2, 2)
    layer.plain, weight = torch.ones(2), layer.weight
    assert layer.cuda() is layer
    assert layer.weight is weight
    on("cuda:0", weight)
    on("cpu", layer.plain)


@probe(19)
def moved_parameter_is_no_leaf() -> None:
    with raises(ValueError, "non-leaf"):
        torch.optim.SGD([nn.Parameter(torch.ones(2)).cuda()], lr=1)


@probe(20)
def gpu_has_its_own_generator() -> None:
    state = torch.get_rng_state()
    torch.randn(3, device="cuda")
    assert torch.equal(state, torch.get_rng_state())
    with raises(RuntimeError, "device type for generator"):
        torch.randn(3, device="cuda", generator=torch.Generator())


@probe(21, gpus=2)
def cuda_seed_reaches_one_gpu() -> None:
    cuda.manual_seed(7)
    cuda.set_device(1)
    cuda.init()
    assert [cuda.default_generators[gpu].initial_seed() == 7 for gpu in (0, 1)] == [True, False]
    torch.manual_seed(7)
    assert cuda.default_generators[1].initial_seed() == 7


@probe(22, gpus=2)
def load_restores_saved_index() -> None:
    torch.save(ones("cuda:1"), "saved.pt")
    on("cuda:1", torch.load("saved.pt"))
    on("cuda:0", torch.load("saved.pt", map_location="cuda"))
    with raises(TypeError):
        torch.load("saved.pt", map_location=1)


@probe(23)
def load_needs_saved_gpu() -> None:
    torch.serialization.register_package(0, lambda _storage: "cuda:99", lambda *_: None)
    torch.save(torch.ones(2), "saved.pt")
    with raises(RuntimeError, "deserialize object on CUDA device 99"):
        torch.load("saved.pt")


@probe(24, gpus=2, needs=("safetensors", "numpy"))
def safetensors_cuda_is_zero() -> None:
    safetensors = importlib.import_module("safetensors.torch")
    safetensors.save_file({"x": torch.ones(2)}, "saved.safetensors")
    cuda.set_device(1)
    on("cuda:0", safetensors.load_file("saved.safetensors", device="cuda")["x"])


@probe(25, touches=())
def initialising_opens_no_context() -> None:
    assert cuda.is_available()
    cuda.empty_cache()
    assert not cuda.is_initialized()
    cuda.current_device()
    assert cuda.is_initialized()
    assert contexts() == []


@probe(26)
def peak_reset_needs_initialising() -> None:
    with raises(RuntimeError):
        cuda.reset_peak_memory_stats(0)
    cuda.reset_peak_memory_stats()


@probe(27, gpus=2, touches=(0, 1))
def synchronize_opens_current() -> None:
    kept = ones("cuda:1")
    torch.ones(2).pin_memory()
    cuda.empty_cache()
    assert contexts() == [1]
    assert cuda.memory_allocated() == 0 < cuda.memory_allocated(kept.device)
    cuda.synchronize()
    assert contexts() == [0, 1]


@probe(28, gpus=3, touches=(0, 1))
def peer_copy_is_not_blamed() -> None:
    """Some releases open every GPU here. Either way, the report must name only the two."""
    ones("cuda:1").to("cuda:0")
    assert contexts() in ([0, 1], list(range(cuda.device_count())))


@probe(29, touches=())
def mask_is_read_once() -> None:
    def masked_first() -> None:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        assert not cuda.is_available()

    in_fork(masked_first)
    assert cuda.is_available()
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    assert cuda.is_available()


@probe(30, touches=())
def mask_stops_at_a_bad_entry() -> None:
    for mask, count in (("0,-1,1", 1), ("0,0", 0)):
        os.environ["CUDA_VISIBLE_DEVICES"] = mask
        assert cuda.device_count() == count


@probe(31, touches=(0,))
def availability_poisons_fork() -> None:
    def poisoned() -> None:
        with raises(RuntimeError, "Cannot re-initialize CUDA"):
            ones()

    cuda.device_count()
    in_fork(lambda: on("cuda:0", ones()))
    cuda.is_available()
    in_fork(poisoned)


@probe(32, gpus=2)
def data_parallel_checks_at_forward() -> None:
    model = nn.DataParallel(nn.Linear(2, 2).cuda(0), device_ids=[1, 0])
    with raises(RuntimeError, "must have its parameters and buffers on device cuda:1"):
        model(torch.ones(2, 2))


@probe(33, gpus=2, ranks=1)
def device_id_does_not_pin() -> None:
    dist.init_process_group("nccl", device_id=1)
    assert cuda.current_device() == 0
    with raises(dist.DistBackendError, "constrained to cuda:1|passed to init_process_group"):
        dist.broadcast_object_list(["settings"])


@probe(34, gpus=2, ranks=1, touches=(0, 1))
def object_collective_uses_current() -> None:
    dist.init_process_group("nccl")
    dist.all_reduce(ones("cuda:1"))
    assert (cuda.current_device(), contexts()) == (0, [1])
    dist.broadcast_object_list(["settings"])
    assert contexts() == [0, 1]


@probe(35, gpus=2, ranks=2)
def barrier_ignores_current() -> None:
    dist.init_process_group("nccl")
    cuda.set_device(0)
    dist.barrier()
    assert dist.get_rank() in contexts()
    dist.destroy_process_group()


@probe(36, gpus=2, ranks=1)
def device_mesh_pins_only_before_init() -> None:
    def current_after_mesh(expected: int) -> None:
        dist.init_process_group("nccl")
        importlib.import_module("torch.distributed.device_mesh").init_device_mesh("cuda", (1,))
        assert cuda.current_device() == expected

    os.environ["LOCAL_RANK"] = "1"
    in_fork(lambda: current_after_mesh(1))
    cuda.get_device_name()
    current_after_mesh(0)


@probe(37, ranks=1)
def default_backend_rejects_cpu() -> None:
    dist.init_process_group()
    with raises(RuntimeError, "No backend type associated with device type cpu"):
        dist.all_reduce(torch.ones(2))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
