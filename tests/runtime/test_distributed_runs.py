import textwrap

import pytest

PRELUDE = """\
import os
import torch
import torch.distributed as dist
local_rank = int(os.environ["LOCAL_RANK"])
"""


def program(body):
    return PRELUDE + textwrap.dedent(body)


def test_ddp_on_two_nodes_keeps_the_ranks_in_step(observe):
    seen = observe(
        program("""
            torch.cuda.set_device(local_rank)
            os.environ["MASTER_ADDR"] = "never-contacted.invalid"
            dist.init_process_group("nccl")
            torch.manual_seed(dist.get_rank())
            model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.BatchNorm1d(2)).cuda()
            model = torch.nn.parallel.DistributedDataParallel(model, device_ids=[local_rank])
            optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
            for _ in range(3):
                model(torch.randn(4, 2)).abs().sum().backward()
                optimizer.step()
            dist.barrier()
            print(dist.get_backend(), model.module[0].weight.tolist())
            dist.destroy_process_group()
        """),
        ranks=2,
        nodes=2,
        expect="local-rank",
    )
    assert seen.problems == []
    assert [(p.rank, p.node, p.gpus) for p in seen.processes] == [
        (0, 0, {0}),
        (1, 0, {1}),
        (2, 1, {0}),
        (3, 1, {1}),
    ]
    assert len({process.stdout for process in seen.processes}) == 1
    assert seen.stdout.startswith("nccl [[")


def test_collectives_subgroups_and_a_second_initialisation(observe):
    seen = observe(
        program("""
            torch.cuda.set_device(local_rank)
            for backend in ("nccl", "cpu:gloo,cuda:nccl"):
                dist.init_process_group(backend, device_id=torch.device("cuda", local_rank))
                x = torch.full((2,), local_rank + 1.0, device="cuda")
                gathered, part = torch.empty(4, device="cuda"), torch.empty(2, device="cuda")
                dist.all_gather_into_tensor(gathered, x)
                dist.reduce_scatter_tensor(part, gathered)
                dist.all_reduce(x, dist.ReduceOp.AVG, async_op=True).wait()
                (dist.recv if local_rank else dist.send)(part, 1 - local_rank)
                alone = dist.new_group([1])
                if local_rank:
                    dist.all_reduce(x, group=alone)
                dist.all_reduce(torch.ones(1), group=dist.new_group(backend="gloo"))
                names = [f"from {local_rank}"]
                dist.broadcast_object_list(names, src=1)
                dist.barrier()
                print(gathered.tolist(), part.tolist(), x.tolist(), names)
                dist.destroy_process_group()
        """),
        ranks=2,
        expect="local-rank",
    )
    assert seen.problems == []
    assert seen.stdout == "[1.0, 1.0, 2.0, 2.0] [2.0, 2.0] [1.5, 1.5] ['from 1']\n" * 4


@pytest.mark.parametrize(
    ("body", "category"),
    [
        ("dist.all_reduce(torch.ones(1).cuda())", "duplicate-gpu"),
        (
            "torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1).cuda())",
            "duplicate-gpu",
        ),
        ("dist.all_reduce(torch.ones(1))", "mixed-devices"),
        (
            "dist.all_reduce(torch.ones(1).to(local_rank)); dist.all_gather_object([0, 0], 1)",
            "collective-mismatch",
        ),
    ],
)
def test_nccl_faults(observe, body, category):
    seen = observe(program(f"dist.init_process_group('nccl')\n{body}"), ranks=2)
    assert seen.categories == {category}


def test_ranks_that_mask_their_gpu_are_reported_by_its_real_number(observe):
    seen = observe(
        program("""
            os.environ["CUDA_VISIBLE_DEVICES"] = str(local_rank)
            dist.init_process_group("nccl")
            dist.all_reduce(torch.ones(1, device="cuda:0"))
            dist.destroy_process_group()
        """),
        ranks=2,
        expect="local-rank",
    )
    assert seen.problems == []
    assert {(t.gpu, t.ordinal) for t in seen.processes[1].touches} == {(1, 0)}


def test_spawned_workers_are_watched_and_receive_gpu_tensors(observe):
    seen = observe(
        """
        import torch
        import torch.distributed as dist

        def work(index, shared):
            dist.init_process_group("nccl", "tcp://127.0.0.1:1", rank=index, world_size=2)
            dist.all_reduce(shared.to(index))
            assert shared.device == torch.device("cuda:0")
            dist.destroy_process_group()

        if __name__ == "__main__":
            torch.multiprocessing.spawn(work, (torch.ones(2).cuda(),), nprocs=2)
        """,
        expect="local-rank",
    )
    assert [(p.name, p.gpus) for p in seen.processes] == [
        ("main", {0}),
        ("rank 0", {0}),
        ("rank 1", {0, 1}),
    ]
    assert [(p.category, p.process) for p in seen.problems] == [("wrong-device", "rank 1")]


def test_an_error_in_a_worker_is_reported_once_at_its_line(observe):
    seen = observe("""
        import torch

        def work(index):
            torch.cuda.set_device(index + 1)

        torch.multiprocessing.start_processes(work, nprocs=2, start_method="fork")
    """)
    assert [(p.category, p.process, p.line.number) for p in seen.problems] == [
        ("invalid-ordinal", "worker 1", 4)
    ]


def test_freeing_a_wrapper_right_after_backward_does_not_hang(observe):
    """It is a race with gloo's threads, which about every other run lost on a busy host."""
    source = """
        import torch
        import torch.distributed as dist

        def main():
            dist.init_process_group("nccl")
            torch.cuda.set_device(dist.get_rank() % 2)
            net = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 1).cuda())
            net(torch.ones(1, 2).cuda()).sum().backward()
            dist.destroy_process_group()

        main()
    """
    for _ in range(6):
        assert observe(source, gpus=2, ranks=2, nodes=2).problems == []
