"""The `device-source` setting says how this project spells its device."""
from runtime import get_device



def f(x):
    return x.to(get_device())  # expect: GPU103 warning unsafe
