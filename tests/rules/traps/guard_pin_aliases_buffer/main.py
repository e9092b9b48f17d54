import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
buf = torch.empty(1)
batches = []
for i in range(3):
    buf.fill_(i)
    staged = buf.pin_memory()
    batches.append(staged.to(device, non_blocking=True))
print(torch.cat(batches).tolist())
