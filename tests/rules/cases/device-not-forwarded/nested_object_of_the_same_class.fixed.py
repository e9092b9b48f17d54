"""The test shows that this is a recursive call."""

import torch


class Record:
    def convert(self, device="cpu"):
        for name, value in self.fields.items():
            if isinstance(value, Record):
                value.convert(device=device)  # expect: GPU105 error unsafe
            else:
                self.fields[name] = torch.from_numpy(value).to(device)
