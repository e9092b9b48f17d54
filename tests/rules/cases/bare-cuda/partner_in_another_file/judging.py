def judge_with(net, pictures):
    return net(pictures.cuda()).item()  # expect: GPU103 warning unsafe
