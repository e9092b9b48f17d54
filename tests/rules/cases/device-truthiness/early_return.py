"""The option has no type, but `.cuda()` takes it as a number."""


def place(net, gpu_id=None):
    if not gpu_id:  # expect: GPU204 error unsafe
        return net
    return net.cuda(gpu_id)
