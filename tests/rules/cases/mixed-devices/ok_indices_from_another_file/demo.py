"""The tracker may hand its indices back on the CPU."""

from tracker import track


def show(net, rows, args):
    scores = net(rows.to(args.device)).cpu()
    return scores[track(args)]
