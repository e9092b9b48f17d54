import os

import policy


def reserve(number):
    os.environ["CUDA_VISIBLE_DEVICES"] = str(number)
    return policy
