"""The constructor is given any device, and a switch for precision says nothing of its kind."""
import torch


class Coach:
    def __init__(self, net, device, use_amp):
        self.net, self.device, self.use_amp = net.to(device), device, use_amp
        self.scaler = torch.amp.GradScaler(torch.device(device).type, enabled=use_amp)  # expect: GPU107 warning unsafe

    def loss(self, rows):
        with torch.autocast(torch.device(self.device).type, enabled=self.use_amp):  # expect: GPU107 warning unsafe
            return self.net(rows.to(self.device)).sum()
