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


def writes() -> int:
    for _ in range(50_000):
        os.write(NULL, b"x")
    return 50_000


def cpu_ns_of_one(work: Callable[[], int]) -> float:
    start = time.thread_time_ns()
    count = work()
    return (time.thread_time_ns() - start) / count


print(min(cpu_ns_of_one({"calls": calls, "writes": writes}[sys.argv[1]]) for _ in range(ROUNDS)))
