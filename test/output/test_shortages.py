"""When tracing cannot go on, the program does, and one message says what is missing."""

import os
import resource
import shlex
import shutil
from contextlib import suppress

import pytest

from harness.commands import require, run, wait_until
from harness.tracer import Result
from harness.window import assert_fits_window, check_window
from jobs import held_after_first_lap, kill, wait_for_laps, writers

LAPS = 60_000


def limit(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


def assert_stopped_early(result, cause):
    assert result.stdout == "ok\n"
    assert result.stderr.count(cause) == 1, result.stderr
    assert 0 < result.check(partial=True)["calls"]["MPI_Sendrecv"] < LAPS
    assert result.totals()["MPI_Sendrecv"] == LAPS


def test_max_size(laps, tracer):
    result = tracer.run("--max-size", "1M", *laps(LAPS, 0))
    assert_stopped_early(result, "--max-size")
    assert sum(path.stat().st_size for path in result.folder.glob("traces/*.evt")) <= 2**20


def test_a_file_size_limit(laps, tracer):
    *launch, program, count, pause = laps(LAPS, 0)
    # For the ranks alone, and over TCP, because MPI's own shared memory is a large file.
    result = tracer.run(*launch, require("prlimit"), "--fsize=4500000", program, count, pause,
                        env={"OMPI_MCA_btl": "self,tcp", "UCX_TLS": "self,sysv"})
    assert_stopped_early(result, "ulimit -f")


@pytest.fixture
def on_small_disk(tracer):
    """Traces a command into a file system of this size, and copies the result out."""
    unshare = [require("unshare"), *([] if os.geteuid() == 0 else ["--map-root-user"]), "--mount"]
    if run(*unshare, "mount", "-t", "tmpfs", "none", tracer.cwd, status=None).returncode != 0:
        pytest.skip("mounting is not permitted here")

    def trace(size, *command, afterwards="true"):
        (tracer.cwd / "disk").mkdir()
        words = shlex.join(map(str, [tracer.program("trace-run"), "-o", "disk/result", *command]))
        script = (f"mount -t tmpfs -o size={size} none disk && {words} && {afterwards}"
                  " && cp -r disk/result .")
        return Result(tracer.cwd / "result", run(*unshare, "sh", "-c", script, cwd=tracer.cwd))
    return trace


def test_a_small_disk_is_not_filled(laps, on_small_disk):
    assert_stopped_early(on_small_disk("6M", *laps(LAPS, 0)), "the disk was nearly full")


def test_a_disk_that_another_program_fills(laps, tracer, on_small_disk):
    job = shlex.join(map(str, laps(LAPS, 0)))
    (tracer.cwd / "hold").touch()
    fill = ("until [ -s progress.0 -a -s progress.1 ]; do sleep 0.01; done; "
            "cat /dev/zero >disk/junk; rm hold")
    result = on_small_disk(
        "40M", "sh", "-c", f"(unset LD_PRELOAD; exec sh -c '{fill}' 2>/dev/null) & {job}; wait",
        afterwards=f"rm disk/junk && {tracer.program('trace-merge')} disk/result")
    assert "nothing is lost: remove the cause" in result.stderr
    assert_stopped_early(result, "the totals cover the whole run")


def test_few_file_descriptors(laps, tracer):
    result = tracer.run(*laps(20_000, 0), preexec_fn=limit(resource.RLIMIT_NOFILE, 64))
    assert result.stdout == "ok\n"
    assert result.totals()["MPI_Sendrecv"] == 20_000
    assert result.query("SELECT * FROM notes") == []


def test_a_deleted_output_folder(laps, tracer):
    with held_after_first_lap(tracer, *laps(LAPS, 0)) as (running, result, go_on):
        # A writer that is only starting may add a file meanwhile.
        wait_until(lambda: shutil.rmtree(result.folder, ignore_errors=True)
                   or not result.folder.exists(), "the folder to go")
        go_on()
        finished = running.wait()
    assert (finished.returncode, finished.stdout) == (0, "ok\n")
    [message] = finished.stderr.splitlines()
    assert "deleted" in message
    assert not result.folder.exists()


def test_dead_writers(laps, tracer):
    with held_after_first_lap(tracer, *laps(20_000, 0)) as (running, result, go_on):
        assert len(writers(result)) == 2
        kill(writers(result))
        go_on()
        result.finished = running.wait()
    assert result.stdout == "ok\n"
    assert result.check()["messages"]["matched"] == 40_000


def test_a_window(any_mpi, build, tracer):
    result = tracer.run("--delay", "0.7", "--duration", "0.3", *any_mpi.launch(2),
                        build("programs/paced.c", mpi=any_mpi))
    figures = check_window(result)
    assert result.totals()["MPI_Sendrecv_replace"] == 200
    spans = "".join((tracer.cwd / f"spans.{rank}").read_text() for rank in (0, 1)).splitlines()
    assert_fits_window(figures["calls"].get("MPI_Sendrecv_replace", 0), spans, 700, 300)
    # A call that receives a message keeps its true end, so only the starts are bounded.
    if figures["calls"]:
        times = [event.time for event in result.trace.select("Enter")]
        assert (max(times) - min(times)) / result.trace.ticks_per_second < 0.31


def test_results_hold_no_variables_and_scratch_is_private(laps, tracer):
    secret = "open-sesame-4711"
    scratch = tracer.cwd / "scratch"
    scratch.mkdir()

    def assert_no_secret():
        for path in [*result.folder.rglob("*"), *scratch.iterdir()]:
            with suppress(FileNotFoundError):  # a writer has renamed it
                assert not path.is_file() or secret.encode() not in path.read_bytes(), path

    running, result = tracer.start("--scratch", scratch, *laps(200, 0, "hang"),
                                   env={"PASSWORD": secret})
    with running:
        wait_for_laps(tracer.cwd, 200)
        assert [path.stat().st_mode & 0o777 for path in scratch.iterdir()] == [0o600] * 2
        assert_no_secret()
    assert_no_secret()
    assert result.anchor.exists() and not list(scratch.iterdir())
