class Shard:
    def __init__(self, rows, device="cpu"):
        self._device = device
        self.rows = rows

    @property
    def device(self):
        return self._device

    def cuda(self):
        return Shard(self.rows.cuda(), "cuda")
