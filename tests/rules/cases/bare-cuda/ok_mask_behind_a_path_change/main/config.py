import os


def set_gpus(gpu):
    os.environ["CUDA_VISIBLE_DEVICES"] = str(gpu)
