"""`get` gives text, and `getboolean` parses it."""
import configparser

import torch

ini = configparser.ConfigParser()
use_gpu = bool(ini.get("train", "use_gpu"))  # expect: GPU205 error
no_cuda = bool(ini.getboolean("train", "no_cuda"))
print(torch.ones(1, device="cuda" if use_gpu and not no_cuda else "cpu"))
