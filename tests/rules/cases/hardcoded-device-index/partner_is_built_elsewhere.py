"""The teacher has no device at hand, so its input must stay with it."""

import torch


def new_teacher():
    return torch.nn.Linear(4, 2).to("cuda:0")  # expect: GPU101 error


def gap(student, teacher, rows, device):
    wanted = teacher(rows.to("cuda:0")).to(device)  # expect: GPU101 error
    return student(rows.to(device)) - wanted


def main(student, device):
    return gap(student.to(device), new_teacher(), torch.ones(4), device)
