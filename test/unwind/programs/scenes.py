"""Spends CPU time in each kind of Python frame."""
import asyncio
import hashlib
import multiprocessing
import sys
import threading
import time

import numpy


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(3000))  # spinning


def most():
    spin(0.18)  # most


class Shares:
    def some(self):
        spin(0.09)


def größe_字_𠀀():
    spin(0.03)


def generator():
    for _ in range(4):
        yield spin(0.01)


async def coroutine():
    await asyncio.sleep(0)
    spin(0.04)


async def awaiting():
    await coroutine()


def called_back(_):
    spin(0.02)


def without_the_gil():
    data = bytes(1 << 20)
    while time.thread_time() < 0.05:
        hashlib.sha512(data)  # hashing


def deep(levels):
    return deep(levels - 1) if levels else spin(0.04)


def in_child():
    spin(0.04)


def main():
    most()
    Shares().some()
    größe_字_𠀀()
    list(generator())
    asyncio.run(awaiting())
    numpy.frompyfunc(called_back, 1, 1)(numpy.arange(2))
    deep(700)
    child = multiprocessing.get_context("fork").Process(target=in_child)
    child.start()
    child.join()
    thread = threading.Thread(target=without_the_gil)
    thread.start()
    thread.join()
    print("done", child.exitcode, sys.getprofile())


main()  # main
