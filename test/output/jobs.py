"""Watching and killing a run of programs/laps.c."""

import os
import signal
import struct
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.commands import wait_until

# What ranks 0 and 1 call once in each lap.
LAP_CALLS = ("MPI_Sendrecv", "MPI_Sendrecv_replace")
SEEN_ALIVE_OFFSET = 64  # in journal/format.hpp's LiveHeader


def progress(folder, rank):
    """The rank's pid and its completed laps; zeros before it has begun."""
    path = folder / f"progress.{rank}"
    data = path.read_bytes() if path.exists() else b""
    return struct.unpack("qq", data.ljust(16, b"\0"))


def wait_for_laps(folder, laps):
    wait_until(lambda: all(progress(folder, rank)[1] >= laps for rank in (0, 1)), f"lap {laps}")


@contextmanager
def held_after_first_lap(tracer, *command):
    """Starts tracing laps.c. Gives the job, its result to be, and a function that lets it go on."""
    hold = tracer.cwd / "hold"
    hold.touch()
    running, result = tracer.start(*command)
    with running:
        wait_for_laps(tracer.cwd, 1)
        yield running, result, hold.unlink


def _processes():
    """pid, session and command line of each process that has not ended."""
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            fields = (entry / "stat").read_text().rpartition(")")[2].split()
            state, session, threads = fields[0], int(fields[3]), int(fields[17])
            # Until its last thread has gone, a zombie holds its locks.
            if state != "Z" or threads > 1:
                yield int(entry.name), session, (entry / "cmdline").read_bytes()


def members(running):
    """All that the command has started. Hydra puts its ranks in sessions of their own."""
    cwd = running.cwd
    sessions = {running.pid, *(progress(cwd, rank)[0] for rank in (0, 1))} - {0}
    return [pid for pid, session, _ in _processes() if session in sessions]


def writers(result):
    mark = b"trace-run-writer\0" + bytes(result.folder / "journal")
    return [pid for pid, _, command in _processes() if mark in command]


def kill(pids, number=signal.SIGKILL):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def wait_until_seen_alive(result):
    """A job that is killed with its writers ends when they last saw it: make that now."""
    def last_seen(path):
        with path.open("rb") as live:
            return os.pread(live.fileno(), 8, SEEN_ALIVE_OFFSET)

    before = {path: last_seen(path) for path in result.folder.glob("journal/*.live")}
    kill(writers(result), signal.SIGUSR1)  # wakes them
    wait_until(lambda: all(last_seen(path) != time for path, time in before.items()), "the writers")


def kill_everything(running, result):
    """Stopped first, so that none outlives another by long enough to tidy up."""
    while pids := {*members(running), *writers(result)}:
        kill(pids, signal.SIGSTOP)
        # Children first: the kernel sends SIGHUP to a stopped group that loses its parent.
        kill(sorted({*pids, *members(running), *writers(result)}, reverse=True))
        running.wait()
