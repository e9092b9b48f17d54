import torch


def score(model, criterion, images: torch.Tensor, labels: torch.Tensor, gpu: int):
    images, labels = images.cuda(gpu), labels.cuda()  # expect: GPU102 error safe
    return criterion(model(images), labels)
