"""Hydra's defaults list leads to the key."""
import hydra
import torch


@hydra.main(version_base=None, config_path="conf", config_name="config")
def main(cfg):
    device = "cuda" if torch.cuda.is_available() else "cpu"  # expect: GPU201 error
    print(torch.ones(1, device=device) * cfg.rate)
