"""Calls functions in each way that Python has, a known number of times."""
import colorsys
import cProfile
import os
import sys
import threading
import time
import types


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def counting():
    yield from range(3)


def failing():
    raise KeyError


def catching():
    try:
        failing()
    except KeyError:
        pass


@types.coroutine
def pausing():
    yield


async def waiting():
    await pausing()


def größe():
    pass


def on_thread():
    for _ in range(100):
        größe()


def profiled():
    pass


def busy():
    end = time.thread_time() + 0.05
    while time.thread_time() < end:
        sum(range(3000))
    os.write(1, b"busy\n")


def in_child():
    pass


def forking():
    if os.fork() == 0:
        in_child()
        sys.exit()
    os.wait()


fib(15)
list(counting())
catching()
list(waiting().__await__())
threads = [threading.Thread(target=on_thread) for _ in range(3)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
colorsys.rgb_to_yiq(1, 1, 1)
busy()
forking()

heard = []
print(sys.getprofile(), sys.gettrace())
sys.setprofile(lambda frame, event, _: heard.append((event, frame.f_code.co_name)))
profiled()
sys.setprofile(None)
profile = cProfile.Profile()
profile.runcall(profiled)
print(heard, [row.callcount for row in profile.getstats() if row.code is profiled.__code__])
