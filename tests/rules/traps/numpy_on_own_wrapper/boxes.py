class Boxes:
    def __init__(self, t): self.t = t
    def to(self, d): return Boxes(self.t.to(d))
    def numpy(self): return self.t.cpu().numpy()
