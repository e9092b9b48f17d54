from criterion import Overlap


def run():
    return Overlap()
