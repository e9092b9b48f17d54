import torch

from model import Builder


def main(image):
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    return Builder().to(device).track(image)
