"""A tokenizer makes its tensors on the CPU."""

import torch
from transformers import AutoModel


def embed(tokenizer, text, device):
    model = AutoModel.from_pretrained("base").to(device)
    inputs = tokenizer(text, return_tensors="pt")
    return model(**inputs.to(device))  # expect: GPU502 error unsafe
