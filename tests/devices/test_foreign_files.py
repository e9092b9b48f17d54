"""A load is an error only if the project may have written the file from a GPU."""

import pytest

LOADER = """\
import argparse

import torch

import network

parser = argparse.ArgumentParser()
parser.add_argument("--start-from", default={default!r})
args = parser.parse_args()
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
net = network.build().to(device)
net.load_state_dict({load})
"""
SAVER = """\
import torch


def build():
    return torch.nn.Linear(4, 4)


def keep(net, optimizer, epoch):
    {save}
"""
SAVE = "torch.save({'net': net.state_dict()}, f'runs/best_{epoch}.pth')"
FROM_HOST = "torch.save({'net': net.cpu().state_dict()}, 'best.pth')"


@pytest.mark.parametrize(
    ("changes", "is_reported"),
    [
        ({}, True),
        ({"save": "pass"}, False),
        ({"load": "torch.load(args.start_from)['teacher']"}, False),
        ({"load": "torch.load('runs/best_9.pth')['net']"}, True),
        ({"load": "torch.load('outside/landmarks.pth')"}, False),
        ({"load": "torch.load('best_landmarks.pth')"}, False),
        ({"load": "torch.load(args.pretrain_path)"}, False),
        ({"default": "runs/best_9.pth"}, True),
        ({"default": "pretrained/speech.pt"}, False),
        ({"default": "vgg16_features.pth"}, False),
        ({"save": f"{FROM_HOST}; " + "torch.save(optimizer.state_dict(), 'a'); " * 2}, False),
        (
            {"save": "torch.save({'net': net.weight.cpu(), 'b': net.bias.cpu()}, 'a'), " + SAVE},
            False,
        ),
        ({"save": f"{SAVE}\n\n\nkeep(build().to('cpu'), None, 0)"}, False),
        ({"save": f"{SAVE}\n\n\nkeep(build(), None, 0)"}, True),
    ],
)
def test_origin_of_the_file(errors, changes, is_reported):
    parts = {"default": "", "load": "torch.load(args.start_from)['net']", "save": SAVE, **changes}
    found = errors({"main.py": LOADER.format(**parts), "network.py": SAVER.format(**parts)})
    assert found == [("main.py", "GPU106")] * is_reported


@pytest.mark.parametrize("saves", [False, True])
def test_library_that_saves_nothing_only_loads_what_others_saved(errors, saves):
    loader = (
        "import torch\n\n\ndef restore(net, path, device):\n"
        "    net.load_state_dict(torch.load(path))\n    return net.to(device)\n"
    )
    files = {"kit/__init__.py": loader, "kit/keep.py": SAVER.format(save=SAVE if saves else "pass")}
    assert errors(files) == [("kit/__init__.py", "GPU106")] * saves
