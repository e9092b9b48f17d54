import losses


def prepare(net, settings, gpu: int):
    return net.cuda(gpu), losses.build_loss(settings).cuda()  # expect: GPU103 warning
