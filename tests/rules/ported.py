"""CUDA-only programs, by what ties each to CUDA. Each prints a result that a port must keep."""

HEAD = "import torch\nimport torch.distributed as dist\nfrom torch import nn\n\n"
GROUP = """
import tempfile
room = tempfile.mkdtemp()
def join(backend="nccl"):
    dist.init_process_group(backend, init_method=f"file://{room}/x", rank=0, world_size=1)
"""

PROGRAMS = {
    "moves after set_device": """
torch.cuda.set_device(1)
net = nn.Linear(2, 1, bias=False)
nn.init.ones_(net.weight)
net.cuda()
loss = nn.MSELoss().cuda()
rows = torch.ones(3, 2).cuda(non_blocking=True)
print(loss(net(rows), torch.zeros(3, 1).cuda(1, True)).item(), rows.device)
""",
    "a mask that is set after the imports": """
import os
def total(device="cuda"):
    return torch.ones(3, device=device).sum().item()
os.environ["CUDA_VISIBLE_DEVICES"] = "1"
print(total(), torch.cuda.device_count())
""",
    "literals stay texts": """
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--device", default="cuda")
args = parser.parse_args()
settings = {"device": "cuda:1"}
print(args.device.upper(), settings["device"].split(":")[0], torch.ones(2).cuda().device)
print(torch.ones(2, device=torch.device("cuda", 1)).device, torch.ones(2).to(f"cuda:{1}").device)
print(torch.Generator("cuda").device.type)
""",
    "numbers of GPUs": """
def work(rank):
    device = torch.cuda.current_device()
    with torch.cuda.device(rank):
        here = torch.ones(2, device=torch.cuda.current_device())
    print(torch.ones(2).to(here.get_device()).device, torch.ones(2).cuda(here.device).device)
    assert here.is_cuda, "kept for hosts with CUDA"
    print(torch.ones(2).to(rank).device, torch.ones(2).to(device).device, here.device)
work(1)
""",
    "tensor types": """
import numpy as np
Tensor = torch.cuda.FloatTensor
rows = torch.cuda.FloatTensor(2, 3).fill_(1) + torch.cuda.FloatTensor(np.ones(3))
counts = rows.cpu().type(torch.cuda.LongTensor) + torch.cuda.LongTensor([1, 2, 3])
print(counts.tolist(), counts.device, Tensor([2]).device)
""",
    "calls, streams and events": """
print(torch.cuda.get_device_name(0))
name = torch.cuda.get_device_name(0)
side = torch.cuda.Stream()
start = torch.cuda.Event(enable_timing=True)
end = torch.cuda.Event(enable_timing=True)
start.record()
rows = torch.ones(2).pin_memory() + torch.ones(2, pin_memory=True)
end.record()
if rows.numel(): torch.cuda.synchronize()
torch.cuda.synchronize(
    0
)
print(rows.tolist(), start.elapsed_time(end) >= 0, name)
with torch.cuda.stream(side):
    rows = rows.cuda()
torch.cuda.current_stream().wait_stream(side)
""",
    "a group": GROUP
    + """
def work(rank):
    torch.cuda.set_device(rank % torch.cuda.device_count())
    join()
    net = nn.Sequential(nn.BatchNorm1d(2)).cuda()
    net = nn.SyncBatchNorm.convert_sync_batchnorm(net)
    net = nn.parallel.DistributedDataParallel(net, device_ids=[rank], output_device=rank)
    print(net(torch.eye(2).cuda()).round().tolist(), dist.get_backend())
work(0)
""",
    "a file that a GPU saved": """
import io
torch.serialization.register_package(1, lambda _: "cuda:0", lambda *_: None)
saved = io.BytesIO()
torch.save(torch.ones(2), saved)
print(torch.load(io.BytesIO(saved.getvalue())).device)
print(torch.load(io.BytesIO(saved.getvalue()), lambda kept, _: kept.cuda()).device)
""",
    "mixed precision": """
import warnings
warnings.filterwarnings("error", ".*CUDA is not available")
scaler = torch.amp.GradScaler("cuda")
with torch.autocast("cuda", enabled=scaler is not None or False):
    print(scaler.is_enabled(), torch.is_autocast_enabled())
""",
    "checks that turn the host away": """
import sys
assert torch.cuda.is_available(), "no CPU training"
if torch.cuda.device_count() < 2:
    raise RuntimeError("two GPUs are needed")
def main():
    if not torch.cuda.is_available():
        print("no GPU")
        sys.exit(1)
    if len(sys.argv) > 5:
        steps = 1
    elif torch.cuda.is_available():
        steps = 2
    else:
        raise RuntimeError
    if torch.cuda.device_count() > 0:
        steps += 1
    else:
        sys.exit(1)
    print(steps)
main()
""",
    "an object with a cuda() of its own": """
class Learner:
    def __init__(self):
        self.table = torch.ones(2)
    def cuda(self):
        self.table = self.table.cuda()
def train(learner):
    learner.cuda()
    print(learner.table.device)
train(Learner())
""",
}

FOR_A_MAC = {
    "fallbacks go to MPS with the rest": """
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
use_cuda = torch.cuda.is_available()
net = nn.Linear(2, 1).to(device)
target = torch.ones(1)
if use_cuda:
    target = target.cuda()
    torch.cuda.synchronize()
out = net(torch.ones(2).cuda()) + target
shift = torch.ones(1)
if out.is_cuda:
    shift = shift.cuda()
(out + shift + torch.cuda.FloatTensor([1])).sum().backward()
torch.optim.Adam(net.parameters()).step()
print(net.weight.grad.tolist(), out.device)
""",
}
