"""An imported helper picks MPS."""
import torch
from pick import best

torch.set_default_dtype(torch.float64)  # expect: GPU108 warning
total = torch.zeros(1, dtype=torch.float64).to(best(), dtype=torch.float32 if best().type == "mps" else None)  # expect: GPU108 warning unsafe
