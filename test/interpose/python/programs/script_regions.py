"""Names regions in a script."""
import os
import time

import trace_run


def work():
    end = time.thread_time() + 0.03
    while time.thread_time() < end:
        sum(range(3000))


def main():
    with trace_run.region("phase"):
        work()
        if os.fork() == 0:
            return
        os.wait()


main()
