"""An encoding moves in place or entry by entry, and a device map moves it too."""

import torch
from transformers import AutoModel


def in_place(tokenizer, text, device):
    model = AutoModel.from_pretrained("base").to(device)
    inputs = tokenizer(text, return_tensors="pt")
    inputs.to(device)
    return model(**inputs)


def by_entry(tokenizer, text, device):
    model = AutoModel.from_pretrained("base").to(device)
    inputs = tokenizer(text, return_tensors="pt")
    for key in inputs:
        inputs[key] = inputs[key].to(device)
    return model(**inputs)


def mapped(tokenizer, text, device):
    model = AutoModel.from_pretrained("base", device_map="auto")
    return model(**tokenizer(text, return_tensors="pt").to(device))


def replicated(model, device):
    model = torch.nn.DataParallel(model).to(device)
    return model(torch.ones(4, 2))
