"""A pretrained network does not move its input."""

import torch

from transformers import AutoModelForCausalLM, AutoTokenizer

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")

tok = AutoTokenizer.from_pretrained("gpt2")
model = AutoModelForCausalLM.from_pretrained("gpt2").to(device)  # expect: GPU103 warning unsafe
ids = torch.tensor([tok.encode("Hello")], device=next(model.parameters()).device)  # expect: GPU501 error unsafe
print(model.generate(ids, max_new_tokens=10))
