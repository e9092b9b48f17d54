"""Correct programs run on virtual GPUs, and wrong ones fail as they would on real ones."""

import textwrap

import pytest

PRELUDE = """\
import copy, io, os, pickle, threading
import torch
from torch import nn
from torch.nn import functional as F
gpu = torch.device("cuda:1")
def on(device, *tensors):
    assert {str(t.device) for t in tensors} == {str(device)}, [t.device for t in tensors]
"""

CORRECT = {
    "training-matches-the-cpu": """
        def train(device, kind, **options):
            torch.manual_seed(0)
            model = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Linear(8, 2)).to(device)
            optimizer = kind(model.parameters(), lr=0.1, **options)
            for _ in range(3):
                optimizer.zero_grad()
                model(torch.randn(5, 4).to(device)).square().mean().backward()
                on(device, nn.utils.clip_grad_norm_(model.parameters(), 0.5))
                optimizer.step()
            on(device, *model.state_dict().values(), *(p.grad for p in model.parameters()))
            return model[0].weight.detach().cpu()
        for kind, options in [
            (torch.optim.SGD, {"momentum": 0.9}),
            (torch.optim.Adam, {"foreach": True}),
            (torch.optim.AdamW, {"fused": True}),
            (torch.optim.RMSprop, {"foreach": False}),
        ]:
            assert torch.equal(train(gpu, kind, **options), train("cpu", kind, **options))
    """,
    "gradients-cross-back": """
        x = torch.ones(2, requires_grad=True)
        seen = []
        y = x * 2
        y.register_hook(lambda g: seen.append(str(g.device)))
        z = y.to(gpu) * 3
        z.register_hook(lambda g: seen.append(str(g.device)))
        z.sum().backward(retain_graph=True)
        assert seen == ["cuda:1", "cpu"] and x.grad.tolist() == [6, 6]
        on("cpu", x.grad, *torch.autograd.grad(z.sum(), x))
    """,
    "custom-function-and-double-backward": """
        class Square(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                ctx.save_for_backward(x)
                return x * x
            @staticmethod
            def backward(ctx, g):
                on(gpu, g)
                g.detach().cpu().numpy()
                return 2 * g * ctx.saved_tensors[0]
        x = torch.ones(3, device=gpu, requires_grad=True)
        (g,) = torch.autograd.grad(Square.apply(x)[1:].sum(), x, create_graph=True)
        (g * x).sum().backward()
        on(gpu, g, x.grad)
    """,
    "activation-checkpoints": """
        from torch.utils.checkpoint import checkpoint
        layer = nn.Sequential(nn.Linear(4, 4), nn.Dropout()).to(gpu)
        gradients = []
        for run in (layer, *(lambda x, r=r: checkpoint(layer, x, use_reentrant=r) for r in (0, 1))):
            torch.manual_seed(0)
            x = torch.ones(2, 4, device=gpu, requires_grad=True)
            run(x).sum().backward()
            gradients.append(x.grad.tolist())
        assert gradients[0] == gradients[1] == gradients[2]
    """,
    "recurrent-and-attention": """
        x = torch.randn(3, 2, 4, device=gpu)
        packed = nn.utils.rnn.pack_padded_sequence(x, [2, 3], enforce_sorted=False)
        for kind in (nn.LSTM, nn.GRU, nn.RNN):
            output, lengths = nn.utils.rnn.pad_packed_sequence(kind(4, 4).to(gpu)(packed)[0])
            on(gpu, output)
            on("cpu", lengths)
        model = nn.Transformer(4, 2, 1, 1, 8).to(gpu)
        model(x, x).sum().backward()
        with torch.no_grad():
            on(gpu, model.eval()(x, x))
    """,
    "checkpoint-files": """
        model = nn.Linear(2, 2).to(gpu)
        optimizer = torch.optim.Adam(model.parameters())
        model(torch.ones(2, device=gpu)).sum().backward()
        optimizer.step()
        for zipped in (True, False):
            torch.save(model.state_dict(), "m.pt", _use_new_zipfile_serialization=zipped)
            on(gpu, torch.load("m.pt")["bias"])
            for place in ("cpu", {"cuda:1": "cpu"}, lambda storage, _: storage):
                on("cpu", torch.load("m.pt", map_location=place)["bias"])
        torch.save(optimizer.state_dict(), "o.pt")
        optimizer.load_state_dict(torch.load("o.pt", map_location="cpu"))
        optimizer.step()
        on(gpu, copy.deepcopy(model).bias, pickle.loads(pickle.dumps(model)).bias)
    """,
    "copies-leave-their-source": """
        import numpy
        array, x = numpy.ones(2), torch.ones(2)
        for moved in (torch.as_tensor(array, device=gpu), torch.as_tensor(x, device=gpu), x.to(1)):
            on(gpu, moved.add_(1))
        assert array.tolist() == x.tolist() == [1, 1]
        y = x.to(gpu)
        on(gpu, torch.as_tensor(y), y.new_tensor([1]), y.new_tensor(x), y.new(3), y.T, y.data)
        on("cpu", x, torch.as_tensor(y, device="cpu"), torch.zeros_like(y, device="cpu"))
        on("cpu", torch.tensor([y[0], y[1]]), y.to(x), y.type(torch.FloatTensor), x.copy_(y))
        assert y.to(gpu) is y and y.to(gpu, copy=True) is not y
        assert repr(y) == f"{y}" == "tensor([1., 1.], device='cuda:1')"
        assert y.type() == "torch.cuda.FloatTensor" and isinstance(y, torch.cuda.FloatTensor)
    """,
    "gpu-scalars-as-numbers": """
        n, x = torch.tensor(2, device=gpu), torch.ones(4)
        on("cpu", torch.zeros(n), torch.arange(n), torch.linspace(0, n, 3), torch.randperm(n))
        on("cpu", x.view(n, 2), x.repeat(n), x.new_zeros(n), x.topk(n)[0], x[:n])
        x[torch.arange(n, device=gpu)] = torch.zeros(2)
        assert n.numpy(force=True) == 2
        torch.empty(0, device="cuda:0")
    """,
    "meta-lazy-and-sparse": """
        with torch.device("meta"):
            model = nn.Linear(2, 2)
        on(gpu, model.to_empty(device=gpu).weight)
        on(gpu, nn.LazyLinear(2).to(gpu)(torch.ones(3, device=gpu)))
        with gpu:
            on(gpu, nn.Embedding(3, 2)(torch.tensor([1])), torch.arange(3))
        sparse = torch.eye(2).to_sparse().to(gpu)
        on(gpu, sparse, sparse @ torch.ones(2, 2, device=gpu), sparse.to_dense())
        on("meta", torch.ones(2, device=gpu).to("meta"))
    """,
    "function-transforms": """
        x = torch.ones(3, 2, device=gpu)
        on(gpu, torch.vmap(torch.func.grad(lambda row: (row * x[0]).sum()))(x))
    """,
    "mixed-precision": """
        model = nn.Linear(2, 2).to(gpu)
        optimizer, scaler = torch.optim.SGD(model.parameters(), 0.1), torch.amp.GradScaler()
        with torch.autocast("cuda"):
            output = model(torch.ones(2, device=gpu))
            assert (torch.ones(2, 2) @ torch.ones(2, 2)).dtype == torch.float32
        assert output.dtype == torch.float16
        scaler.scale(output.float().sum()).backward()
        scaler.step(optimizer)
        scaler.update()
    """,
    "random-streams": """
        def draw(device):
            torch.manual_seed(1)
            return torch.randn(4, device=device).tolist()
        assert draw(gpu) == draw(gpu) != draw("cpu")
        state = torch.get_rng_state()
        F.dropout(torch.ones(4, device=gpu).uniform_())
        nn.Linear(2, 2, device=gpu)
        assert torch.equal(state, torch.get_rng_state())
        own = torch.Generator(gpu).manual_seed(1)
        assert isinstance(own, torch.Generator) and isinstance(torch.Generator(), torch.Generator)
        assert torch.randn(4, device=gpu, generator=own).tolist() == draw(gpu)
    """,
    "streams-events-and-memory": """
        torch.accelerator.set_device_index(1)
        stream, start, end = torch.cuda.Stream(), torch.cuda.Event(True), torch.cuda.Event(True)
        start.record()
        with torch.cuda.stream(stream):
            assert torch.cuda.current_stream() == stream
            x = torch.ones(1024).pin_memory().cuda(non_blocking=True)
        torch.cuda.current_stream().wait_stream(stream)
        x.record_stream(stream)
        end.record()
        torch.cuda.synchronize()
        assert start.elapsed_time(end) > 0 and torch.cuda.memory_allocated() == 4096
        del x
        assert (torch.cuda.memory_allocated(), torch.cuda.max_memory_allocated()) == (0, 4096)
        assert torch.cuda.memory_summary() and torch.cuda.get_device_name()
    """,
    "data-loader-workers": """
        torch.cuda.set_device(1)
        loader = torch.utils.data.DataLoader(torch.ones(4, 2), 2, num_workers=1, pin_memory=True)
        for batch in loader:
            assert batch.is_pinned()
            on(gpu, batch.cuda())
    """,
    "compiled-code-runs-eagerly": """
        @torch.jit.script
        def double(x):
            return x * 2
        on(gpu, torch.compile(nn.Linear(2, 2).to(gpu))(double(torch.ones(2, device=gpu))))
    """,
    "torchscript": """
        import torch.distributed.optim, warnings
        def scale(x: torch.Tensor) -> torch.Tensor:
            return x * torch.full([2], 2.0, device=x.device)
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.layer = nn.Linear(2, 2)
                self.register_buffer("mean", torch.zeros(2))
            def forward(self, x: torch.FloatTensor):
                return scale(self.layer(x - self.mean)), torch.zeros(1, device=x.device)
        @torch.jit.script
        class Holder:
            def __init__(self, x: torch.Tensor):
                self.x = scale(x)
        net, x = torch.jit.script(Net()), torch.ones(2)
        assert isinstance(net, torch.jit.ScriptModule)
        assert isinstance(torch.jit.script(scale), torch.jit.ScriptFunction)
        on("cpu", *net(x))
        on(gpu, *net.to(gpu)(x.to(gpu)), torch.jit.trace(scale, x.to(gpu))(x.to(gpu)))
        with warnings.catch_warnings():
            warnings.simplefilter("error", torch.jit.TracerWarning)
            torch.jit.trace(nn.Sequential(net), x.to(gpu))
        net(x.to(gpu))[0].sum().backward()
        torch.jit.save(net, "net.pt")
        on(gpu, net.layer.bias.grad, *torch.jit.load("net.pt", map_location=gpu)(x.to(gpu)))
    """,
    "wrapper-subclass": """
        from torch.utils._pytree import tree_map_only
        class Box(torch.Tensor):
            __torch_function__ = torch._C._disabled_torch_function_impl
            @staticmethod
            def __new__(cls, data):
                like = {"dtype": data.dtype, "device": data.device}
                box = cls._make_wrapper_subclass(cls, data.shape, **like)
                box.inner = data
                return box
            @classmethod
            def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
                args, kwargs = tree_map_only(Box, lambda box: box.inner, (args, kwargs or {}))
                return tree_map_only(torch.Tensor, Box, func(*args, **kwargs))
        box = Box(torch.arange(4)).to(gpu)
        copies = pickle.loads(pickle.dumps(box)), copy.deepcopy(box)
        for each in (box, box[1:], box[torch.tensor([0])], box.float(), box + 1, *copies):
            on(gpu, each, each.inner)
        on("cpu", box.cpu(), box.cpu().inner, torch.zeros_like(box, device="cpu").inner)
    """,
    "torch-function-handlers": """
        class Wrapper:
            def __init__(self, data):
                self.data = data
            @classmethod
            def __torch_function__(cls, func, types, args=(), kwargs=None):
                return cls(func(*(a.data if isinstance(a, cls) else a for a in args)))
        class Doubling(torch.Tensor):
            @classmethod
            def __torch_function__(cls, func, types, args=(), kwargs=None):
                if func is torch.neg:
                    return args[0] * torch.full((2,), 2.0, device=args[0].device)
                return super().__torch_function__(func, types, args, kwargs)
        class Plain(torch.Tensor):
            pass
        x = torch.ones(2, device=gpu)
        on(gpu, torch.add(Wrapper(x), x).data, F.relu(Wrapper(x)).data)
        on(gpu, torch.neg(x.as_subclass(Doubling)), Doubling([1]).to(gpu), Plain([1]).to(gpu) + 1)
        assert type(Doubling([1]).to(gpu)) is Doubling and type(Plain([1]).to(gpu)) is Plain
    """,
    "fx": """
        class Net(nn.Linear):
            def forward(self, x):
                return super().forward(x) + torch.tensor([1.0, 2.0], device=x.device)
        on(gpu, torch.fx.symbolic_trace(Net(2, 2)).to(gpu)(torch.ones(2, device=gpu)))
    """,
    "what-a-gpu-wakes": """
        import torch._dynamo
        from torch.utils.cpp_extension import load
        torch._dynamo.reset()
        assert int(torch.version.cuda.split(".")[0]) >= 11
        try:
            kernel = load(name="absent", sources=["absent.cu"])
        except Exception:
            kernel = torch.neg
        on(gpu, kernel(torch.ones(1, device=gpu)))
    """,
    "sparse-constructors-and-files": """
        index, values = torch.tensor([[0, 1], [1, 0]]), torch.ones(2)
        made = [
            torch.sparse_coo_tensor(index, values, device=gpu),
            torch.sparse_coo_tensor(index.to(gpu), values.to(gpu)).coalesce(),
            torch.cuda.sparse.FloatTensor(index.to(gpu), values.to(gpu), (2, 2)),
            torch.eye(2).to_sparse_csr().to(gpu),
        ]
        on("cpu", index, values)
        torch.save(made, "sparse.pt")
        for each in (*made, *torch.load("sparse.pt"), copy.deepcopy(made[0])):
            on(gpu, each, each.detach(), each @ torch.ones(2, 2, device=gpu))
        on(gpu, made[1].indices(), made[3].crow_indices(), made[3].values())
    """,
    "legacy-types": """
        x = torch.FloatTensor([1, 2])
        assert isinstance(x, torch.FloatTensor) and not isinstance(x.to(gpu), torch.FloatTensor)
        assert x.type(torch.LongTensor).dtype == torch.LongTensor.dtype == torch.int64
        for each in (torch.FloatTensor, torch.from_numpy):
            assert pickle.loads(pickle.dumps(each)) is each
        with torch._C.DisableTorchFunction():
            assert x.type(torch.IntTensor).dtype == torch.int32
        torch.set_default_tensor_type(torch.DoubleTensor)
        assert torch.Tensor([1]).dtype == torch.float64
    """,
    "nested-tensors": """
        rows = [torch.ones(size, 2, device=gpu) for size in (1, 2)]
        for layout in (torch.strided, torch.jagged):
            on(gpu, *(torch.nested.nested_tensor(rows, layout=layout) * 2).unbind())
    """,
    "autograd-helpers": """
        x = torch.ones(2, device=gpu, requires_grad=True)
        on(gpu, torch.autograd.functional.hessian(lambda a: (a * a).sum(), x, vectorize=True))
        with torch.autograd.graph.save_on_cpu(pin_memory=True):
            y = (x * x).sum()
        on(gpu, *torch.autograd.grad(y, x))
    """,
    "a-copied-generator": """
        own = torch.Generator(gpu).manual_seed(1)
        draws = [torch.rand(2, device=gpu, generator=g) for g in (copy.deepcopy(own), own)]
        assert draws[0].equal(draws[1])
    """,
    "custom-operators": """
        @torch.library.custom_op("mine::shift", mutates_args=())
        def shift(x: torch.Tensor) -> torch.Tensor:
            return x + torch.ones(2, device=x.device)
        on(gpu, shift(torch.ones(2, device=gpu)))
    """,
    "mask-renumbers": """
        os.environ["CUDA_VISIBLE_DEVICES"] = "1"
        on("cuda:0", torch.ones(2).cuda())
        assert torch.cuda.device_count() == 1
    """,
}

WRONG = {
    "nn.Linear(2, 2).to(gpu)(torch.ones(2))": "mixed-devices",
    "nn.Embedding(2, 2).to(gpu)(torch.tensor(1))": "mixed-devices",
    "F.cross_entropy(torch.ones(1, 2, device=gpu), torch.tensor([0]))": "mixed-devices",
    "nn.GRU(2, 2).to(gpu)(torch.ones(1, 2, device=gpu), torch.ones(1, 2))": "mixed-devices",
    "torch.tensor(1.0).add_(torch.tensor(1.0, device=gpu))": "mixed-devices",
    "torch.ones(2, device=gpu).masked_fill(torch.ones(2).bool(), 0)": "mixed-devices",
    "torch.ones(2, device=gpu) == torch.ones(2)": "mixed-devices",
    "torch.ones(2, device=gpu).equal(torch.ones(2))": "mixed-devices",
    "torch._foreach_add([torch.ones(2, device=gpu)], [torch.ones(2)])": "mixed-devices",
    "torch.ops.aten.add.Tensor(torch.ones(2, device=gpu), torch.ones(2))": "mixed-devices",
    "torch.arange(torch.tensor(2, device=gpu)) + torch.ones(2, device=gpu)": "mixed-devices",
    "nn.Parameter(torch.ones(2, device=gpu)).grad = torch.ones(2)": "mixed-devices",
    "nn.Parameter(torch.ones(2, device=gpu)).backward(torch.ones(2))": "mixed-devices",
    "torch.set_rng_state(torch.get_rng_state().to(gpu))": "mixed-devices",
    "import numpy; numpy.asarray(torch.ones(2, device=gpu))": "numpy-on-gpu",
    "torch.jit.script(F.softsign)(torch.ones(2, device=gpu)) + torch.ones(2)": "mixed-devices",
    "torch.eye(2).to_sparse() @ torch.ones(2, 2, device=gpu)": "mixed-devices",
    "pickle.loads(pickle.dumps(torch.ones(2))) + torch.ones(2, device=gpu)": "mixed-devices",
    "torch.testing.assert_close(torch.ones(2), torch.ones(2, device=gpu))": "mixed-devices",
    "type('Own', (torch.Tensor,), {})([1, 2]) + torch.ones(2, device=gpu)": "mixed-devices",
    "torch.ones(2).cuda(2)": "invalid-ordinal",
    "torch.ones(2).to('gpu')": "invalid-device",
    "torch.ones(2).to('cuda:0,1')": "invalid-device",
    "os.environ['CUDA_VISIBLE_DEVICES'] = 'cuda:0'; torch.ones(2).cuda()": "no-gpu",
    "torch.ones(2, device=gpu) @ torch.ones(3, device=gpu)": "exception",
    "threading.Thread(target=lambda: torch.ones(1).cuda(5)).start()": "invalid-ordinal",
}

UNSUPPORTED = {
    "from torch.distributed.fsdp import fully_shard; fully_shard(nn.Linear(2, 2))": "FSDP2",
    "from torch.utils.cpp_extension import load_inline; load_inline('k', '')": "custom kernels",
    "torch.cuda.CUDAGraph()": "CUDA graphs",
    "torch.export.export(nn.ReLU(), (torch.ones(2, device=gpu),))": "torch.export",
    "from torch.fx.experimental.proxy_tensor import make_fx; "
    "make_fx(lambda x: x.to(gpu))(torch.ones(1))": "make_fx",
    "torch.cuda.get_device_properties(0).L2_cache_size": "L2_cache_size",
    "torch.linalg.svd(torch.eye(2, device=gpu), driver='gesvd')": "no CPU kernel",
    "torch.jit.script(nn.Linear(2, 2))(torch.ones(2, device=gpu))": "TorchScript",
    "torch.Generator().get_state()[:2] + torch.ones(2, device=gpu)": "native code",
    "torch.ones(2, device=gpu).__dlpack__()": "another library",
    "torch.set_default_tensor_type('torch.cuda.FloatTensor')": "default tensor type",
    "torch.cuda.init(); torch.cuda.memory_snapshot()": "_cuda_memorySnapshot",
    "try: torch.cuda.CUDAGraph()\nexcept BaseException: pass": "CUDA graphs",
}


@pytest.mark.parametrize("name", CORRECT)
def test_correct_program_uses_only_its_gpu(observe, name):
    seen = observe(PRELUDE + textwrap.dedent(CORRECT[name]), expect="cuda:1")
    assert seen.problems == [], seen.processes[0].stderr


@pytest.mark.parametrize("statement", WRONG)
def test_wrong_statement_fails_by_category(observe, statement):
    [problem] = observe(PRELUDE + statement).problems
    assert (problem.category, problem.line.number) == (WRONG[statement], PRELUDE.count("\n") + 1)


@pytest.mark.parametrize("statement", UNSUPPORTED)
def test_what_cannot_be_modelled_is_neither_a_bug_nor_a_pass(observe, statement):
    seen = observe(PRELUDE + statement, expect="cpu")
    assert (seen.outcome, seen.categories) == ("not-supported", {"not-supported"})
    assert UNSUPPORTED[statement] in seen.problems[0].message


def test_data_parallel_gives_each_replica_its_gpu(observe):
    seen = observe("""
        import torch
        class Model(torch.nn.Linear):
            def forward(self, x):
                return super().forward(x + torch.ones(2).cuda())
        model = torch.nn.DataParallel(Model(2, 2).cuda())
        model(torch.ones(4, 2)).sum().backward()
        print(model.module.bias.grad)
    """)
    assert (seen.problems, seen.gpus) == ([], {0, 1})
    assert seen.stdout == "tensor([4., 4.], device='cuda:0')\n"


def test_gpu_work_in_a_forked_loader_is_reported_in_the_worker(observe):
    seen = observe("""
        import torch
        torch.ones(1).cuda()
        def upload(rows):
            return torch.stack(rows).cuda()
        list(torch.utils.data.DataLoader(torch.ones(2, 2), num_workers=1, collate_fn=upload,
                                         multiprocessing_context="fork"))
    """)
    assert seen.categories == {"cuda-after-fork"}


def test_a_host_without_a_gpu(observe):
    source = "import torch\nprint(torch.cuda.is_available())\ntorch.cuda.synchronize()"
    seen = observe(source, gpus=0)
    assert (seen.stdout, seen.categories) == ("False\n", {"no-gpu"})


def test_torchs_own_operator_samples(virtual, observe):
    if missing := virtual.missing_packages(["expecttest", "numpy"]):
        pytest.skip(f"needs {missing}")
    seen = observe(
        """
        import itertools, warnings
        import torch
        from torch.utils._pytree import tree_leaves
        from torch.testing._internal.common_methods_invocations import op_db
        warnings.simplefilter("ignore")
        ran = 0
        for op in op_db:
            if torch.float32 not in op.supported_dtypes("cpu") or op.name.startswith("jiterator"):
                continue
            for sample in itertools.islice(op.sample_inputs("cuda:1", torch.float32), 6):
                pivot = sample.args[0] if op.name == "lu" else sample.kwargs.get("pivot")
                if pivot is False:
                    continue  # The CPU has no LU without pivoting.
                try:
                    result = op(sample.input, *sample.args, **sample.kwargs)
                except RuntimeError as error:
                    print("raised", op.name, error)
                    continue
                ran += 1
                moves = op.name == "to" or sample.kwargs.get("device") == "cpu"
                if isinstance(sample.input, torch.Tensor) and sample.input.is_cuda and not moves:
                    for leaf in tree_leaves(result):
                        if isinstance(leaf, torch.Tensor) and leaf.device != sample.input.device:
                            print("lost", op.name)
        print(ran)
        """,
        timeout=300,
    )
    assert seen.problems == []
    *faults, ran = seen.stdout.splitlines()
    assert faults == []
    assert int(ran) > 2500
