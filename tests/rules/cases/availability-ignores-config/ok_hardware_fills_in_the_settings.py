"""The field holds the outcome of the test, so nobody can have asked for the CPU with it."""

from dataclasses import dataclass

import torch


@dataclass
class Config:
    device: str
    rounds: int


def make_config(device, rounds):
    return Config(device=device, rounds=rounds)


def main():
    config = make_config(device="cuda" if torch.cuda.is_available() else "cpu", rounds=3)
    return torch.zeros(config.rounds).to(torch.device(config.device))
