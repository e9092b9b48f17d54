"""The `device-source` setting says how this project spells its device."""


def f(x):
    return x.cuda()  # expect: GPU103 warning unsafe
