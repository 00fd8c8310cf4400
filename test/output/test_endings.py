"""Jobs that end badly, or not at all."""

import os
import re
import signal

import pytest

from harness.commands import wait_until
from jobs import kill, kill_everything, members, wait_for_laps, wait_until_seen_alive, writers


@pytest.mark.parametrize("ending, told", [
    ("crash", r"died of signal 11 \(SIGSEGV\) after .*, in MPI_Send at meet \(laps.c:\d+\)"),
    ("abort", r"died of signal 6 \(SIGABRT\) after .*, outside all traced calls"),
    ("_exit", r"exited with status 3 without MPI_Finalize"),
    ("MPI_Abort", r"aborted the job with code 7 after .*, in MPI_Abort"),
    ("kill", r"killed without notice|SIGKILL"),
], ids=lambda value: value if " " not in value else "")
def test_the_first_to_die_is_named(laps, tracer, ending, told):
    # As by default, the other ranks get SIGTERM first, which tells them from the killed one.
    grace = {"OMPI_MCA_odls_base_sigkill_timeout": "1"} if ending == "kill" else {}
    result = tracer.run(*laps(200, 0, ending), status=None, env=grace)
    assert result.finished.returncode != 0
    assert re.search(f"^trace-run: (first, )?rank 1 (was )?.*({told})", result.stderr, re.MULTILINE)
    assert result.check(partial=True)["calls"]["MPI_Sendrecv_replace"] == 200


@pytest.mark.parametrize("sender", ["terminal", "batch system"])
def test_an_interrupted_job_is_merged(laps, tracer, sender):
    running, result = tracer.start(*laps(200, 0, "hang"))
    with running:
        wait_for_laps(tracer.cwd, 200)
        wait_until(lambda: any(row["call"] == "MPI_Allreduce"
                               for row in tracer.report("status", result)), "the hang")
        if sender == "terminal":
            os.killpg(running.pid, signal.SIGINT)
        else:
            kill({*members(running), *writers(result)}, signal.SIGTERM)
        result.finished = running.wait()
    assert result.check(partial=True)["calls"]["MPI_Sendrecv"] == 200
    [left] = result.trace.select("Leave", region="MPI_Allreduce")
    assert (left.process, left.attributes) == (0, {"unfinished": 1})


def test_a_deadlock_is_explained_while_it_lasts_and_afterwards(any_mpi, build, tracer):
    def assert_explained(text):
        assert re.search(r"^rank 0: .* in MPI_Recv at main \(deadlock.c:11\), for .*\n"
                         r" +waiting for rank 1 to send \(tag 40, work\)", text, re.MULTILINE)
        assert re.search(r"^ranks 2,3: .* in MPI_Barrier .*\n"
                         r" +waiting for ranks 0,1, missing from the collective",
                         text, re.MULTILINE)
        assert "0 -> 1 -> 0" in text

    def status():
        return tracer.tool("trace-report", "status", result.folder, status=None).stdout

    running, result = tracer.start(*any_mpi.launch(4), build("programs/deadlock.c", mpi=any_mpi))
    with running:
        wait_until(lambda: re.search(r"ranks 2,3: .* MPI_Barrier (.*\n)+.*->", status()),
                   "the deadlock")
        assert_explained(status())
        rows = {row["rank"]: row for row in tracer.report("status", result)}
        assert [rows[1][key] for key in ("state", "peer", "tag")] == ["running", 0, 41]
        wait_until_seen_alive(result)
        kill_everything(running, result)
    assert_explained(status())
    told = tracer.merge(result.folder).stderr
    assert "0 -> 1 -> 0" in told and "first, rank" not in told
    assert_explained(status())
    result.check(partial=True)


def test_a_deadlock_by_polling_names_the_peers(any_mpi, build, tracer):
    def is_explained():
        text = tracer.tool("trace-report", "status", result.folder, status=None).stdout
        return re.search(r"polling with MPI_Test .*\n +waiting for rank 1 to send \(tag 40.*\n"
                         r".* polling with MPI_Iprobe .*\n +waiting for rank 0 to send \(tag 41",
                         text)

    program = build("programs/polling_deadlock.c", mpi=any_mpi)
    running, result = tracer.start(*any_mpi.launch(2), program)
    with running:
        wait_until(is_explained, "the peers of both polls")


def test_a_long_output_path(tracer):
    folder = tracer.cwd.joinpath(*["x" * 200] * 4)
    folder.parent.mkdir(parents=True)
    tracer.tool("trace-run", "-o", folder, "sleep", "0.01")
    assert "nanosleep" in tracer.tool("trace-report", "calls", folder).stdout


def test_a_running_job_can_be_merged_and_merged_again(laps, tracer):
    running, result = tracer.start("--no-merge", *laps(200, 0, "hang"))
    with running:
        wait_for_laps(tracer.cwd, 200)
        assert "had not ended" in tracer.merge(result.folder).stderr
        assert result.check(partial=True)["calls"]["MPI_Sendrecv"] == 200
        kill_everything(running, result)
    assert "had not ended" not in tracer.merge(result.folder).stderr
    assert result.check(partial=True)["calls"]["MPI_Sendrecv"] == 200
    assert "merged already" in tracer.merge(result.folder).stderr
