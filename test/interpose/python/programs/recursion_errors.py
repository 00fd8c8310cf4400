"""Prints the depth at which each kind of endless recursion gets its RecursionError."""
import functools
import sys

depth = 0


def plain():
    global depth
    depth += 1
    plain()


@functools.lru_cache(None)
def cached():
    global depth
    depth += 1
    cached()


def mapped(_=None):
    global depth
    depth += 1
    sum(map(mapped, [0]))


def generating():
    global depth
    depth += 1
    yield from generating()


class Endless:
    def __init__(self):
        global depth
        depth += 1
        Endless()

    def __getattr__(self, name):
        global depth
        depth += 1
        return self.other


# 3.12 and 3.13 count native levels apart, and that limit is to be met.
sys.setrecursionlimit(20_000 if sys.version_info[:2] in [(3, 12), (3, 13)] else 1000)
for kind in (plain, cached, mapped, lambda: list(generating()), Endless,
             lambda: object.__new__(Endless).missing):
    depth = 0
    try:
        kind()
    except RecursionError:
        print(depth)
