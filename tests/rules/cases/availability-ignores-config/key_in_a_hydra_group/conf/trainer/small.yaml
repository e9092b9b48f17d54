use_gpu: false
