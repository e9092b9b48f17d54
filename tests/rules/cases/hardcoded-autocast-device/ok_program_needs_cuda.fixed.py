"""Nothing here runs on another kind of device."""
import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Net(torch.nn.Linear):
    def forward(self, rows):
        with torch.autocast(device.type):
            return super().forward(rows)



scaler = torch.amp.GradScaler(device.type)
print(Net(4, 4).to(device)(torch.ones(4, device=device)))  # expect: GPU103 warning unsafe, GPU103 warning unsafe
