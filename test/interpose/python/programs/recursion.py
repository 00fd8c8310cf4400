"""recursion.py main|raised|thread [LEVELS]: recurses through native code, on a small stack.

Without LEVELS, prints how many of them fit.
"""
import os
import resource
import sys
import threading


def dive(levels, then):
    """From 3.11 this takes no native stack."""
    return dive(levels - 1, then) if levels else then()


def through_native(levels, report):
    report(b".")
    return levels and next(map(through_native, [levels - 1], [report]))


def recurse(levels, report):
    def work():
        dive(30_000 if sys.version_info >= (3, 11) else 100, lambda: through_native(levels, report))

    if sys.argv[1] == "raised":
        resource.setrlimit(resource.RLIMIT_STACK,
                           (2 << 20, resource.getrlimit(resource.RLIMIT_STACK)[1]))
    if sys.argv[1] != "thread":
        return work()
    threading.stack_size(256 << 10)
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()


def levels_that_fit():
    source, sink = os.pipe()
    if os.fork() == 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.close(2)
        try:
            recurse(10**5, lambda mark: os.write(sink, mark))
        finally:
            os._exit(0)
    os.close(sink)
    with open(source, "rb") as marks:
        return len(marks.read())


def afterwards():
    print("reached")


sys.setrecursionlimit(10**6)
if len(sys.argv) == 2:
    print(levels_that_fit())
else:
    marks = []
    recurse(int(sys.argv[2]), marks.append)
    assert len(marks) == int(sys.argv[2]) + 1
    afterwards()
