"""Goes as deep as Python can untraced, on the main thread and on a small stack."""
import sys
import threading


def dive(levels):
    return dive(levels - 1) + 1 if levels else 0


def afterwards():
    pass


deep = sys.version_info >= (3, 11)
sys.setrecursionlimit(200_000)
print(dive(100_000 if deep else 100))
threading.stack_size(128 * 1024)
thread = threading.Thread(target=lambda: print(dive(900 if deep else 100)))
thread.start()
thread.join()
afterwards()
