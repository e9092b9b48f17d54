"""The chosen device is where a layer rests, so there is no fix."""


def run_in_turn(layers, rows, device):
    for layer in layers:
        layer.cuda()  # expect: GPU102 error
        rows = layer(rows)
        layer.to(device)
    return rows
