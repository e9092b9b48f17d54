"""Nothing here runs on another kind of device."""
import torch


class Net(torch.nn.Linear):
    def forward(self, rows):
        with torch.autocast("cuda"):
            return super().forward(rows)



scaler = torch.amp.GradScaler()
print(Net(4, 4).cuda()(torch.ones(4, device="cuda")))  # expect: GPU103 warning unsafe, GPU103 warning unsafe
