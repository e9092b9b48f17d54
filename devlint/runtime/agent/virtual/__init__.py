"""Virtual GPUs: tensors stay on the CPU, and their storage carries the GPU it stands for."""
