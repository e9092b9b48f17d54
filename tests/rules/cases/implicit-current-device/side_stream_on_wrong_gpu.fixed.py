"""The stream is GPU 0's, so waiting on it does not wait for the download from self.device."""
import torch


class Downloader:
    def __init__(self, gpu):
        self.device = torch.device(f"cuda:{gpu}")
        self.totals = torch.zeros(2**24, device=self.device)
        self.lane = torch.cuda.Stream(self.device)  # expect: GPU304 error unsafe

    def fetch(self):
        self.lane.wait_stream(torch.cuda.current_stream(self.device))
        with torch.cuda.stream(self.lane):
            copy = self.totals.to("cpu", non_blocking=True)
        self.lane.synchronize()
        return copy
