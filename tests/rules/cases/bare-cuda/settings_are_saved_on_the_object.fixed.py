class Pipeline:
    def __init__(self, net, config):
        self.config = config
        self.net = net.to(config["device"])

    def __call__(self, batch):
        return self.net(**{name: entry.to(self.config["device"]) for name, entry in batch.items()})  # expect: GPU102 error unsafe
