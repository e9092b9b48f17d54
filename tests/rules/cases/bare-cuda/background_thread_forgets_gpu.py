"""The current GPU is per thread, so the feeder thread copies batches to GPU 0."""
import queue
import threading

import torch


def feed(batches, outbox):
    for batch in batches:
        outbox.put(batch.cuda())  # expect: GPU102 error
    outbox.put(None)


def embed_all(net, batches, gpu):
    torch.cuda.set_device(gpu)
    net.cuda()
    outbox = queue.Queue(maxsize=4)
    threading.Thread(target=feed, args=(batches, outbox), daemon=True).start()
    results = []
    while (batch := outbox.get()) is not None:
        results.append(net(batch).detach().cpu())
    return torch.cat(results)
