import numpy as np
import torch
from torch import nn

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
rnn = nn.LSTM(2, 2).to(device)
with torch.no_grad():
    out, state = rnn(torch.ones(4, 1, 2).to(device))
print(np.array(state).shape)
