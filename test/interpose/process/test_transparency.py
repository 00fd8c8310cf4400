"""The tracer's own signals, threads and waiting do not show to the program."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest

from harness.commands import run, wait_until

NOT_ALLOWED = 77


@pytest.mark.parametrize("scene", ["interrupts_after_failed_exec", "inherits_blocked_signal",
                                   "first_of_namespace", "refuses_unreadable_timeout"])
def test_a_corner_is_as_it_is_untraced(scene, build, tracer):
    program = build("programs/corners.c", "-lrt")
    untraced = run(program, scene, status=None)
    if untraced.returncode == NOT_ALLOWED:
        pytest.skip("this system does not allow the scene")
    assert untraced.returncode == 0, str(untraced)
    tracer.run("--every-call", program, scene)


def writer_of(result):
    mark = b"trace-run-writer\0" + bytes(result.folder / "journal")
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if mark in command.read_bytes():
                return int(command.parent.name)
    pytest.fail("there is no writer")


def test_a_program_that_waits_for_its_writer_is_as_good_as_gone(build, tracer):
    ticks = tracer.cwd / "ticks"

    def stands_still():
        before = ticks.read_bytes()
        time.sleep(0.2)
        return ticks.read_bytes() == before

    running, result = tracer.start("--every-call", build("programs/busy_at_exit.c"))
    with running:
        wait_until(ticks.exists, "the thread")
        writer, program = writer_of(result), int(running.stderr)
        os.kill(writer, signal.SIGSTOP)
        try:
            (tracer.cwd / "go").touch()
            wait_until(lambda: running.stdout == "last words\n", "the buffered line", limit_s=10)
            wait_until(stands_still, "the thread to stand still", limit_s=8)
            os.kill(program, signal.SIGALRM)
        finally:
            os.kill(writer, signal.SIGCONT)
        result.finished = running.wait()
    assert result.finished.returncode == 0
    assert result.check(partial=True)["calls"]["lseek"] == 100_000


def test_held_threads_go_on_only_as_far_as_the_exit_needs_them(build, tracer):
    result = tracer.run("--every-call", build("programs/needed_at_exit.c"))
    assert result.stdout == "got the lock\nchanged the user\n"
    assert result.check(partial=True)["calls"]["lseek"] == 100_000


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_threads_are_held_with_or_without_a_writer(build, tracer, mode):
    assert tracer.run("--mode", mode, build("programs/held_at_exit.c")).stdout == "held\n"
