import argparse

from lib import train
cli = argparse.ArgumentParser()
cli.add_argument("--cuda", action="store_true")
train(cli.parse_args().cuda)
