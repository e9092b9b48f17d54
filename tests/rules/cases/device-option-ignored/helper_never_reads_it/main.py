"""The options go to an imported class, which reads all but the device."""
import argparse

from coach import Coach

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--width", type=int, default=4)
    parser.add_argument("--device", default="cpu")  # expect: GPU205 error
    Coach(parser.parse_args()).fit()
