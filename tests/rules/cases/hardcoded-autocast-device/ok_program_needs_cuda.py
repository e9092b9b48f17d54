"""Nothing here runs on another kind of device."""
import torch


class Net(torch.nn.Linear):
    def forward(self, rows):
        with torch.autocast("cuda"):
            return super().forward(rows)


def main(gpu: int):
    torch.cuda.set_device(gpu)
    scaler = torch.amp.GradScaler()
    return scaler.scale(Net(4, 4).cuda()(torch.ones(4, device="cuda")))
