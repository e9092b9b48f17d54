import torch


def work(net, slot, args):
    number = args.node_rank * args.slots + slot
    torch.cuda.set_device(slot)
    torch.distributed.init_process_group("nccl", rank=number)
    return net.cuda(slot)  # expect: GPU303 error safe
