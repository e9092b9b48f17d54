"""The method overwrites what the constructor kept."""

class Voices:
    def __init__(self, path, use_cuda=False):
        self.use_cuda = use_cuda
        self.open(path)  # expect: GPU105 error unsafe

    def open(self, path, use_cuda=False):
        self.use_cuda = use_cuda
        self.path = path
