

from lib import train
train(use_gpu=None)  # None: decide by the hardware.
