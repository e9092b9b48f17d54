"""The tracker puts its indices on the chosen device."""

from tracker import track


def show(net, rows, args):
    scores = net(rows.to(args.device)).cpu()
    return scores[track(args)]  # expect: GPU502 error
