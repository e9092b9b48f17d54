import os

import torch
from group import start

number, size = start()
torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", number)))  # expect: GPU303 error safe
