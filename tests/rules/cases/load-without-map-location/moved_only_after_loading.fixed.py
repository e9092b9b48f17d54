"""The table first lands on the GPU that saved it, which may be full or missing here."""
from pathlib import Path

from torch import device, load


class Retriever:
    def __init__(self, cfg):
        self.device = device(cfg.serve.device)
        self.table = load(Path(cfg.serve.root) / "table.pt", map_location="cpu").to(self.device)  # expect: GPU106 error unsafe

    def lookup(self, query):
        return (self.table @ query.to(self.device)).argmax().item()
