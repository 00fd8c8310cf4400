"""Watching and killing a run of programs/laps.c."""

import os
import signal
import struct
from contextlib import suppress
from pathlib import Path

from harness.commands import wait_until

# What ranks 0 and 1 call once in each lap.
LAP_CALLS = ("MPI_Sendrecv", "MPI_Sendrecv_replace")


def progress(folder, rank):
    """The rank's pid and its completed laps; zeros before it has begun."""
    path = folder / f"progress.{rank}"
    data = path.read_bytes() if path.exists() else b""
    return struct.unpack("qq", data.ljust(16, b"\0"))


def wait_for_laps(folder, laps):
    wait_until(lambda: all(progress(folder, rank)[1] >= laps for rank in (0, 1)), f"lap {laps}")


def _processes():
    """pid, session and command line of each process that has not ended."""
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, _, _, session = (entry / "stat").read_text().rpartition(")")[2].split()[:4]
            if state != "Z":
                yield int(entry.name), int(session), (entry / "cmdline").read_bytes()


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


def kill_everything(running, result):
    """Stopped first, so that none outlives another by long enough to tidy up."""
    while pids := {*members(running), *writers(result)}:
        kill(pids, signal.SIGSTOP)
        # Children first: the kernel sends SIGHUP to a stopped group that loses its parent.
        kill(sorted({*pids, *members(running), *writers(result)}, reverse=True))
        running.wait()
