import torch
import torch.nn.functional as F

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
def step(model, loader):
    model.to(device)
    for inputs, labels in loader:
        inputs.to(device)
        labels = labels.to(device)
        loss = F.mse_loss(model(inputs), labels)
    return loss
