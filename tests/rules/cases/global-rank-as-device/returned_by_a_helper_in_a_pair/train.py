import torch
from group import start

number, size = start()
torch.cuda.set_device(number)  # expect: GPU303 error safe
