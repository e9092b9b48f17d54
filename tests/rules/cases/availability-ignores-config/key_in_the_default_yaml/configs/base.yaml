rate: 0.1
training:
  no_cuda: true
