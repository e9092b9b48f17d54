"""The object broadcast is staged on GPU 0 by every rank, which NCCL rejects or hangs on."""
import os
import secrets

import torch as th
import torch.distributed as td


def agree_on_seed():
    td.init_process_group(backend="nccl")
    box = [secrets.randbits(31)]
    th.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    td.broadcast_object_list(box, src=0)  # expect: GPU302 error unsafe
    th.manual_seed(box[0])
    return box[0]
