"""MPI launchers do not set LOCAL_RANK, so there is no fix."""

import torch

from mpi4py import MPI

comm = MPI.COMM_WORLD
torch.cuda.set_device(comm.Get_rank())  # expect: GPU303 error
print(comm.allreduce(torch.ones(1).cuda().item()))
