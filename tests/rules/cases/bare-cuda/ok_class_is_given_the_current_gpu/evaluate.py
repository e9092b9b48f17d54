from scorer import build


def main(args):
    return build(args.device)
