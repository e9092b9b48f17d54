import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
def draw_line(canvas):
    canvas[0, :] = 1
img = torch.zeros(3, 3, device=device)
draw_line(img.numpy())
print("sum", img.sum().item())
