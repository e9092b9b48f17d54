"""A generated project whose files lean on each other, and random edits to it."""

import random

FILES = 4
# `{i}` is the number of the file, and `{j}` that of the one that it imports.
SLOTS = {
    "imports": [
        "from m{j} import DEVICE{j}, Base{j}, make{j}, setup{j}, use{j}",
        "from m{j} import *",
        "from relay import DEVICE{j}, Base{j}, make{j}, setup{j}, use{j}",
    ],
    "top": [
        "",
        "",
        "torch.set_default_device('cuda')",
        "torch.cuda.set_device(int(os.environ['LOCAL_RANK']))",
        "os.environ['CUDA_VISIBLE_DEVICES'] = '2'",
        "COUNT = torch.cuda.current_device()",
        "def spare():\n    return 1",
    ],
    "device": ["DEVICE{i} = 'cuda:1'", "DEVICE{i} = 'cpu'", "DEVICE{i} = DEVICE{j}"],
    "make": [
        "def make{i}(n):\n    return torch.ones(n, n)",
        "def make{i}(n):\n    size = n\n    return (torch.ones(size, size)\n        .cuda())",
        "def make{i}(n):\n    return n",
        "def make{i}(n):\n    return make{j}(n)",
        "def make{i}(n):\n    return torch.zeros(n,n).to(DEVICE{j})",
    ],
    "use": [
        "def use{i}(x):\n    return x.numpy()",
        "def use{i}(x):\n    return x.cpu().numpy()",
        "def use{i}(x):\n    return x * torch.arange(3)",
        "def use{i}(x):\n    return use{j}(x)",
    ],
    "setup": [
        "def setup{i}(rank):\n    torch.cuda.set_device(rank)",
        "def setup{i}(rank):\n    print(rank)",
        "def setup{i}(rank):\n    setup{j}(rank)",
    ],
    "class": ["class Base{i}(torch.nn.Module):", "class Base{i}(Base{j}):", "class Base{i}:"],
    "init": [
        "    def __init__(self):\n        super().__init__()\n        self.w = torch.ones(3)",
        "    def __init__(self):\n        super().__init__()\n        self.w = make{j}(3)",
        "    def __init__(self):\n        super().__init__()",
    ],
    "method": [
        "    def grow(self):\n        self.register_buffer('w', torch.ones(3))",
        "    def grow(self):\n        self.size = 4",
        "    def grow(self):\n        self.w = self.w.cuda()",
    ],
    "forward": [
        "    def forward(self, x):\n        return x.relu() + self.w",
        "    def forward(self, x):\n        return x.relu() + make{j}(3)",
    ],
    "caller": [
        "def run(rows, device):\n    return use{j}(torch.tensor(rows).to(device))",
        "def run(rows, device):\n    return torch.tensor(rows).to(device) + make{j}(3)",
        "def run(rows, device):\n    return Base{j}()(torch.tensor(rows).to(device))",
    ],
    "worker": [
        "def work(net, local_rank):\n    torch.distributed.init_process_group('nccl')\n"
        "    setup{j}(local_rank)\n    net.to(local_rank)\n    torch.distributed.barrier()",
        "def work(net):\n    return net.cuda()",
    ],
}


def with_comment(text, chance):
    """The same code, with a comment or a blank line somewhere."""
    lines = text.split("\n")
    at = chance.randrange(len(lines))
    before, after = chance.choice([("# one more\n", ""), ("\n", ""), ("", "  # by the way")])
    lines[at] = before + lines[at] + after
    return "\n".join(lines)


class Shifting:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self._slots = [{name: self._roll(name, i) for name in SLOTS} for i in range(FILES)]
        self._relayed = set(range(FILES))
        self._shadows = {}

    def _roll(self, slot, i):
        return self.chance.choice(SLOTS[slot]).format(i=i, j=(i + 1) % FILES)

    def texts(self):
        texts = {
            f"m{i}.py": "import os, torch\n" + "\n".join(slots.values()) + "\n"
            for i, slots in enumerate(self._slots)
        }
        relay = "".join(f"from m{i} import *\n" for i in sorted(self._relayed))
        return {**texts, "relay.py": relay, **self._shadows}

    def edit(self):
        i, slot = self.chance.randrange(FILES), self.chance.choice(list(SLOTS))
        kind, shadow = self.chance.random(), f"m{i}/__init__.py"
        if kind < 0.7:
            self._slots[i][slot] = self._roll(slot, i)
        elif kind < 0.88:
            self._slots[i][slot] = with_comment(self._slots[i][slot], self.chance)
        elif kind < 0.91:
            self._slots[i][slot] += self.chance.choice([" (", " '", " +"])
        elif kind < 0.95:
            self._relayed ^= {i}
        elif self._shadows.pop(shadow, None) is None:
            self._shadows[shadow] = f"def make{i}(n):\n    return n.cpu()\n"
