"""All keys are in sight, and none is for torch's device."""
import hydra
import torch


def fit(config):
    device = "cuda" if torch.cuda.is_available() else "cpu"
    print(torch.ones(1, device=device) * config.rate)


@hydra.main(version_base=None, config_path="conf", config_name="config")
def main(cfg):
    fit(cfg)
