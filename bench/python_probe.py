"""The script that bench/python traces. Prints the CPU nanoseconds of one call of the given kind."""

import os
import sys
import time
from collections.abc import Callable

NULL = os.open(os.devnull, os.O_WRONLY)
ROUNDS = 5


def fibonacci(number: int) -> int:
    return number if number < 2 else fibonacci(number - 1) + fibonacci(number - 2)


def calls() -> int:
    fibonacci(27)
    return 635_621


def dive(levels: int) -> int:
    return dive(levels - 1) + 1 if levels else 1


def deep_calls() -> int:
    """From 3.11 the interpreter maps and unmaps memory for the frames, all the time."""
    return sum(dive(500) for _ in range(500))


def writes() -> int:
    for _ in range(50_000):
        os.write(NULL, b"x")
    return 50_000


def cpu_ns_of_one(work: Callable[[], int]) -> float:
    start = time.thread_time_ns()
    count = work()
    return (time.thread_time_ns() - start) / count


KINDS = {"calls": calls, "deep": deep_calls, "writes": writes}
print(min(cpu_ns_of_one(KINDS[sys.argv[1]]) for _ in range(ROUNDS)))
