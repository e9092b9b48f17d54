import torch


def wait():
    place = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if place.type == "cuda":  # expect: GPU204 error unsafe
        torch.cuda.synchronize(place)
