"""The network is unknown, so the result may lack `.cpu()` and there is no fix."""

from sklearn.metrics import f1_score


def evaluate(net, x, y, device):
    pred = net(x.to(device)).argmax(1)
    return f1_score(y, pred)  # expect: GPU504 error
