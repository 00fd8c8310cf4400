"""Makes traced calls from known lines."""
import os
import threading
import time

import numpy

NULL = os.open(os.devnull, os.O_WRONLY)


def emit(count):
    os.write(NULL, b"x" * count)  # emit


def one():
    emit(1)


def other():
    emit(100)


def through_libraries():
    numpy.save("array.npy", numpy.ones(1000))  # save
    return numpy.empty(40_000_000, "u1")  # allocate


def wait():
    lock = threading.Lock()
    lock.acquire()
    lock.acquire(timeout=0.02)  # wait
    time.sleep(0.001)


def passing_functions():
    """Each is freed before the next is made, which gets the same memory."""
    for number in range(100, 160):
        names = {"os": os, "NULL": NULL}
        blank = "\n" * (number % 3)
        exec(f"def f{number // 2}():\n{blank} os.write(NULL, bytes({number}))", names)
        names.pop(f"f{number // 2}")()


for _ in range(500):
    one()
    other()
through_libraries()
wait()
passing_functions()
