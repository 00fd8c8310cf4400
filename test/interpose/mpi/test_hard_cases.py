"""Errors, threads, polling and sudden death."""

import signal
from collections import Counter

import pytest

from harness.commands import SPINNING, run


def test_failing_calls_fail_as_they_do_untraced(mpi, build, tracer):
    command = [*mpi.launch(2), build("programs/errors.c", "-w", mpi=mpi)]
    result = tracer.run(*command)
    assert result.stdout == run(*command, cwd=tracer.cwd).stdout
    assert result.totals(rank=0)["MPI_Send"] == 5
    assert [event.msgLength for event in result.trace.select("MpiSend", "MpiIsend")] == [
        32, 28, 24, 20]
    assert result.trace.select("MpiRecv")[-1].msgLength == 20
    # MPICH does not say how long a truncated message was.
    tolerated = ["length-mismatch"] if mpi.family == "mpich" else []
    assert set(result.check(tolerated=tolerated)["collectives"]) == {"CREATE_HANDLE",
                                                                     "DESTROY_HANDLE"}


def test_requests_finished_on_another_thread(mpi, build, tracer):
    result = tracer.run(*mpi.launch(2), build("programs/threads.c", mpi=mpi))
    assert result.check()["messages"] == {"matched": 300, "bytes": 2400, "unmatched": 0}
    started = {(event.process, event.requestID): event.location
               for event in result.trace.select("MpiIrecvRequest")}
    received = result.trace.select("MpiIrecv")
    assert all(started[event.process, event.requestID] != event.location for event in received)
    assert Counter((event.msgTag, event.msgLength) for event in received) == {
        (0, 4): 100, (1, 8): 100, (2, 12): 100}


def test_empty_polls_are_folded_and_counted(mpi, build, tracer):
    result = tracer.run(*mpi.launch(1), build("programs/polls.c", mpi=mpi), 20_000, env=SPINNING)
    assert result.check()["messages"]["matched"] == 2
    stalls = map(int, result.stdout.split())
    for poll, held_up in zip(("MPI_Iprobe", "MPI_Test"), stalls, strict=True):
        assert result.totals()[poll] == 20_000
        regions = result.trace.calls()[poll]
        folded = [event.attributes["folded calls"] for event in result.trace.select(region=poll)
                  if "folded calls" in event.attributes]
        # A stall ends a run of polls, and a run of under a microsecond is in the totals alone.
        assert 20_000 - 100 * held_up <= sum(folded) + regions - len(folded) <= 20_000
        assert regions < 2000


def test_work_between_untimed_polls_is_not_taken_for_theirs(any_mpi, build, tracer):
    result = tracer.run(*any_mpi.launch(1), build("programs/bursts.c", mpi=any_mpi), env=SPINNING)
    result.check()
    calls, timed = (result.totals(column)["MPI_Test"] for column in ("calls", "timed_calls"))
    assert calls == 200 * 130 and calls / 2 < timed < calls
    worked_ns, other_ns = map(int, result.stdout.split())
    assert result.totals("total_ns")["MPI_Test"] < other_ns + worked_ns / 4


def test_every_call_records_each_poll(mpi, build, tracer):
    result = tracer.run("--every-call", *mpi.launch(1), build("programs/polls.c", mpi=mpi), 500)
    calls = result.check()["calls"]
    assert (calls["MPI_Iprobe"], calls["MPI_Test"]) == (500, 500)


@pytest.mark.parametrize("laps", [1, 15_001], ids=["in the first chunk", "after many calls"])
def test_a_killed_rank_keeps_every_call_that_it_completed(mpi, build, tracer, laps):
    result = tracer.run(*mpi.launch(2), build("programs/killed.c", mpi=mpi), laps, status=None)
    assert result.finished.returncode != 0
    result.check(partial=True)
    assert [event.msgTag for event in result.trace.select("MpiRecv", process=1)] == [*range(laps)]
    assert result.totals(rank=1)["MPI_Sendrecv_replace"] == laps
    [(ending, number)] = result.query("SELECT ending, signal FROM processes WHERE rank = 1")
    assert ending != "exit" and number in (None, signal.SIGKILL)


@pytest.mark.parametrize("apis, calls", [("all", 2), ("none", 0)])
def test_a_plugin_that_brings_mpi_can_be_loaded_again(mpi, build, tracer, apis, calls):
    command = [build("programs/reloaded.c"),
               build("programs/reloaded.c", "-DPLUGIN", "-shared", "-fPIC", mpi=mpi, name="a.so")]
    result = tracer.run("-t", apis, *command)
    assert result.stdout == run(*command).stdout
    assert result.totals().get("MPI_Get_version", 0) == calls
