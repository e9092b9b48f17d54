"""The mask is wrong whichever file imports torch."""

import os

os.environ["CUDA_VISIBLE_DEVICES"] = "cuda:1"  # expect: GPU404 error unsafe
