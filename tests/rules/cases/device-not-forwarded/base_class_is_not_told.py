"""The base class places its network by its own default."""


class Base:
    def __init__(self, net, device="cuda"):
        self.net = net.to(device)


class Distiller(Base):
    def __init__(self, net, teacher, device="cuda"):
        super().__init__(net)  # expect: GPU105 error unsafe
        self.teacher = teacher.to(device)
