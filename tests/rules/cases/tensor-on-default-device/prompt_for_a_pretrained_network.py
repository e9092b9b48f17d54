"""A pretrained network does not move its input."""

import torch

from transformers import AutoModelForCausalLM, AutoTokenizer

tok = AutoTokenizer.from_pretrained("gpt2")
model = AutoModelForCausalLM.from_pretrained("gpt2").to("cuda")  # expect: GPU103 warning unsafe
ids = torch.tensor([tok.encode("Hello")])  # expect: GPU501 error unsafe
print(model.generate(ids, max_new_tokens=10))
