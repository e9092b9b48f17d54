"""Top-level arrays reach the requested device, but nested ones get the CPU default."""
import torch


def tensorise(record, device="cpu"):
    converted = {}
    for field, content in record.items():
        if isinstance(content, dict):
            converted[field] = tensorise(content)  # expect: GPU105 error unsafe
        else:
            converted[field] = torch.as_tensor(content, device=device)
    return converted
