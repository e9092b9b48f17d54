"""An imported class places by the option."""
import argparse

from coach import Coach

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--device", default="cpu")
    Coach(parser.parse_args()).fit()
