import os
import sys


def read():
    os.environ["CUDA_VISIBLE_DEVICES"] = sys.argv[1]
    return {"device": sys.argv[2]}


configs = read()
