"""Keeps the interpreter linking and freeing frames, also under signals, and exits in mid-flight."""
import os
import signal
import sys
import threading
import time

NULL = os.open(os.devnull, os.O_WRONLY | os.O_NONBLOCK)
LARGE = "".join(f"x{number} = {number}\n" for number in range(300))


class Made:
    def __init__(self):
        self.value = 1

    def __del__(self):
        self.value = 0


def dive(levels):
    return dive(levels - 1) + 1 if levels else Made().value


def relay(levels):
    try:
        yield from relay(levels - 1) if levels else range(3)
    except KeyError:
        yield 0


def churn():
    assert dive(600) == 601
    exec(LARGE, {})
    generator = relay(10)
    next(generator)
    generator.throw(KeyError)
    sorted(map(lambda number: -number, range(200)), key=lambda number: number)
    os.write(NULL, b"x")


def for_ever():
    while True:
        churn()


# Python's handler then calls write, from wherever the interpreter was.
signal.set_wakeup_fd(NULL)
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 2e-4, 2e-4)
end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    churn()
for _ in range(2):
    threading.Thread(target=for_ever, daemon=True).start()
time.sleep(0.1)
signal.setitimer(signal.ITIMER_REAL, 0)
print("survived")
