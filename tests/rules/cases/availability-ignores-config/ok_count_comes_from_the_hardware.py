import torch


def place(net, ngpus_per_node):
    print(ngpus_per_node)
    if torch.cuda.is_available():
        net.cuda()


place(torch.nn.Linear(4, 4), torch.cuda.device_count())
