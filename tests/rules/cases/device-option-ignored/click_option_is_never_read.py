"""Click hands the flag to a parameter that nothing reads."""
import click
import torch


@click.command()
@click.option("--use-gpu", type=bool, default=True)  # expect: GPU205 error
def main(use_gpu):
    print(torch.ones(4))
