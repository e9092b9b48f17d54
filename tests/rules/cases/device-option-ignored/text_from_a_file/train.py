"""An INI file has only text, and so has a YAML value in quotes."""
import configparser

import torch
import yaml


def pick(wanted):
    return "cuda" if wanted else "cpu"


ini = configparser.ConfigParser()
ini.read("train.ini")
with open("config.yaml") as file:
    config = yaml.safe_load(file)
print(torch.ones(1, device=pick(config["use_cuda"])))  # expect: GPU205 error
print(torch.ones(1, device="cuda" if ini["train"]["use_gpu"] else "cpu"))  # expect: GPU205 error
