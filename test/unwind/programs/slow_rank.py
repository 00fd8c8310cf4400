"""Rank 1 has more to do than the others, which wait for it."""
import time

import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD


def extra_work(values):  # slow function
    end = time.thread_time() + 0.06
    while time.thread_time() < end:
        numpy.sort(values)  # slow line


def exchange(values):
    world.Allreduce(MPI.IN_PLACE, values, MPI.MAX)  # exchange


def store(values):
    file = MPI.File.Open(world, "values", MPI.MODE_CREATE | MPI.MODE_WRONLY)
    request = file.Iwrite_at(world.rank * values.nbytes, values)  # store
    request.Wait()
    file.Close()


data = numpy.random.default_rng(1).random(20_000)
world.Barrier()
for _ in range(12):
    if world.rank == 1:
        extra_work(data)
    exchange(data)
store(data)
