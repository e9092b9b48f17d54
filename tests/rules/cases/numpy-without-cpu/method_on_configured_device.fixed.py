"""The action lives on self.device, so any GPU setting makes the conversion raise."""
import torch as th


class Controller:
    def __init__(self, config):
        self.device = th.device(config["device"])
        self.net = th.nn.Linear(config["sensors"], config["motors"]).to(self.device)

    def act(self, readings):
        state = th.as_tensor(readings, dtype=th.float32, device=self.device)
        return self.net(state).tanh().data.cpu().numpy()  # expect: GPU504 error safe
