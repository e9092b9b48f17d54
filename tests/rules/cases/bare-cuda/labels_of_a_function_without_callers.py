def scores(model, criterion, batches, gpu: int):
    for images, labels in batches:
        images, labels = images.cuda(gpu), labels.cuda()  # expect: GPU102 error safe
        yield criterion(model(images), labels)
