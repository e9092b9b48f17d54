"""The helper gives a tensor only when it is asked for one."""

import numpy as np
from steps import prepared


def classes(labels, keep_on_device):
    return np.argmax(prepared(labels, keep_on_device))
