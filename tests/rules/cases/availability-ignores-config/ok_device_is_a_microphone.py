"""Fine: the option names a microphone."""

import argparse
import torch

import sounddevice as sd

p = argparse.ArgumentParser()
p.add_argument("--device", type=int, help="audio input device")
args = p.parse_args()
audio = sd.rec(16000, samplerate=16000, channels=1, device=args.device)
target = "cuda" if torch.cuda.is_available() else "cpu"
print(torch.from_numpy(audio).to(target).abs().max())
