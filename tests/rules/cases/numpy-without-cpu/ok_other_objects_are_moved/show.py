"""Only `to` gives the constructor a GPU tensor, and this file never calls it."""

from banded import Banded


def main():
    band = Banded.flat(4)
    print(band.entries.numpy())


main()
