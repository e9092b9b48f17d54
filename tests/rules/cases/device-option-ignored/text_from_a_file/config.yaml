use_cuda: "false"
