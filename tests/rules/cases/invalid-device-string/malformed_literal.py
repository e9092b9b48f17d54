import torch

first = torch.device("cuda/1")  # expect: GPU404 error
second = torch.device("my_backend:1")
