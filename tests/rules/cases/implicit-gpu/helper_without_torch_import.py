"""A warning: the helper sends its arguments to whichever GPU is current, and nothing sets one."""


def count_correct(net, loader):
    hits = 0
    for rows, answers in loader:
        guesses = net(rows.cuda()).argmax(1)  # expect: GPU103 warning unsafe
        hits += (guesses.cpu() == answers).sum().item()
    return hits
