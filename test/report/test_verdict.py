"""The summary of real runs with planted faults, and what it looks like."""

from pathlib import Path
from typing import NamedTuple

import pytest
from sketch import otf2, pick, sketch

SOURCE = Path(__file__).with_name("programs") / "faults.c"


class Account(NamedTuple):
    """What faults.c has measured, rank by rank."""

    ranks: tuple
    least_ns: tuple
    most_ns: tuple
    in_mpi_ns: tuple


def account_of(result):
    rows = sorted(tuple(map(int, line.split())) for line in result.stdout.splitlines())
    return Account(*zip(*rows))


@pytest.fixture
def traced(tracer, any_mpi, build):
    program = build("programs/faults.c", mpi=any_mpi)
    return lambda fault, ranks, *options: tracer.run(*options, *any_mpi.launch(ranks), program,
                                                     fault)


def findings(tracer, result, *options):
    return [row for row in tracer.report("summary", result, *options)
            if row["section"] == "findings"]


@pytest.mark.parametrize("fault, ranks, kind, at_fault, call, next_report", [
    ("slow_rank", 4, "slow_rank", "2", "MPI_Allreduce", "blame"),
    ("chain", 4, "late_sender_chain", "0", "MPI_Recv", "blame"),
    ("serial_io", 3, "serial_io", "0", "MPI_Allreduce", "files"),
    ("lock", 1, "lock", "0", "pthread_mutex_lock", "locks"),
    ("flood", 1, "tiny_messages", "0", "MPI_Sendrecv", "messages"),
])
def test_a_planted_fault_comes_first(tracer, traced, fault, ranks, kind, at_fault, call,
                                     next_report):
    result = traced(fault, ranks)
    first = findings(tracer, result)[0]
    assert (first["kind"], first["ranks"], first["name"], first["next_report"]) == (
        kind, at_fault, call, next_report)
    assert call in SOURCE.read_text().splitlines()[first["source_line"] - 1]
    account = account_of(result)
    assert 0.9 * sum(account.least_ns) <= first["cost_ns"] <= 1.1 * sum(account.most_ns)


def test_a_balanced_run_is_healthy(tracer):
    with sketch(tracer, 2) as trace:
        for number, rank in enumerate(trace.ranks):
            for start in range(0, 500, 100):
                end = start + 97 + number
                rank.call("relax", start, end).collective("Allreduce", end, start + 100)
    assert findings(tracer, trace.result) == []
    assert "looks healthy" in tracer.tool("trace-report", trace.result.folder).stdout


def test_a_balanced_program_has_no_finding_but_for_time_that_it_did_lose(tracer, traced):
    """A finding costs a twentieth of the run, so there is none unless the machine is busy."""
    result = traced("balanced", 2, "--stats")
    found = findings(tracer, result)
    assert sum(row["cost_ns"] for row in found) <= 1.1 * sum(account_of(result).most_ns)
    assert ("looks healthy" in result.stderr) == (found == []) and "MPI_Allreduce" in result.stderr


def test_totals_alone_still_name_the_slow_rank(tracer, traced):
    result = traced("slow_rank", 2, "--mode", "profile")
    first = findings(tracer, result)[0]
    assert (first["kind"], first["ranks"]) == ("slow_rank", "1")
    lives = result.query("SELECT end_ns - start_ns FROM processes ORDER BY rank")
    quick, slow = (life - in_mpi for (life,), in_mpi in zip(lives, account_of(result).in_mpi_ns))
    assert first["cost_ns"] == pytest.approx(slow - quick, rel=0.2)
    for arguments in (["waits"], ["calls", "--from=1ms"]):
        refused = tracer.tool("trace-report", *arguments, result.folder, status=1)
        assert "--mode trace" in refused.stderr


def test_the_screen(tracer):
    with sketch(tracer, 4) as trace:
        for number, rank in enumerate(trace.ranks):
            rank.call("MPI_Init", 0, 100)
            for start in range(100, 1100, 100):
                end = start + (90 if number == 2 else 30)
                rank.call("relax", start, end).collective("Allreduce", end, start + 100)
            rank.call("MPI_Finalize", 1100, 1100)
    assert tracer.tool("trace-report", trace.result.folder.name).stdout == """\
Run         4 ranks on 1 node; 1.10 s, 256 events
Time        compute 45%, MPI 10%, waiting 45%, I/O 0%, locks 0%, GPU 0%
            (without 100 ms a rank in MPI_Init and MPI_Finalize)
Efficiency  parallel 45% = load balance 50% x communication 90%

1. 45% of the run (1.80 s) is spent waiting in MPI_Allreduce. Rank 2 is the last
   to arrive in 100% of those waits. It spends 600 ms more in relax than the
   others.
   Next: trace-report blame result-1

2. 10% of the run (400 ms) goes into communication itself, in MPI_Allreduce, on
   all ranks. That is 40 sends, receives and collectives, of 2 B on average. No
   network is that slow: the ranks may be sharing processors, or waiting where
   the trace cannot show it.
   Next: trace-report calls --sites result-1
"""


def test_ranks_that_take_turns_have_no_culprit(tracer):
    with sketch(tracer, 4) as trace:
        for number, rank in enumerate(trace.ranks):
            if number > 0:
                rank.recv(0, 10 * number, source=number - 1)
            rank.call("sweep", 10 * number, 10 * number + 10)
            if number < 3:
                rank.send(10 * number + 10, 10 * number + 10, to=number + 1)
            rank.collective("Barrier", 10 * number + 10, 40)
    first = findings(tracer, trace.result)[0]
    assert (first["kind"], first["ranks"], first["cost_percent"]) == ("serialisation", "0-3", 75)


@pytest.mark.parametrize("work, expected", [
    ((20, 20, 80), [("slow_rank", "2", 120), ("communication", "0-2", 60)]),
    ((20, 20, 20), [("communication", "0-2", 240)])])
def test_a_slow_rank_is_found_behind_calls_that_have_no_wait_state(tracer, work, expected):
    with sketch(tracer, 3) as trace:
        for rank, end in zip(trace.ranks, work):
            rank.call("pack", 0, end).collective("Alltoallv", end, 100)
    assert pick(findings(tracer, trace.result), "kind", "ranks", "cost_ns") == expected


def test_waiting_in_finalize_is_a_finding_but_no_wait_state(tracer):
    with sketch(tracer, 2) as trace:
        trace.ranks[0].call("write", 0, 10).call("MPI_Finalize", 10, 11)
        trace.ranks[1].call("f", 0, 1).call("MPI_Finalize", 1, 11)
    serial = next(row for row in findings(tracer, trace.result) if row["kind"] == "serial_io")
    assert (serial["ranks"], serial["name"], serial["cost_ns"]) == ("0", "MPI_Finalize", 9_000_000)
    assert tracer.report("waits", trace.result) == tracer.report("blame", trace.result) == []


def test_samples_name_the_programs_own_function_and_show_which_threads_work(tracer):
    stack = [("__libc_start_main", "/lib/libc.so.6"), ("relax", "/lib/libsolver.so"),
             ("libsolver.so+0x40", "/lib/libsolver.so"), ("exp", "/lib/libm.so.6")]
    with sketch(tracer, 2) as trace:
        for rank, end in zip(trace.ranks, (20, 100)):
            rank.call("MPI_Init", 0, 0)
            for time in range(1, end, 2):  # it has a processor for half of the time
                rank.sample(time, *stack)
            rank.collective("Barrier", end, 100)
        trace.thread(0, "helper").sample(0, stack[0]).sample(100, stack[0])
    rows = tracer.report("summary", trace.result)
    assert rows[0]["threads"] == 2
    assert rows[-1]["text"].endswith("It spends 80.0 ms more in relax than the others.")


def test_a_finding_has_the_bare_name_and_its_row_the_signature(tracer):
    signature = "void solver::Grid<double, 3>::relax(std::vector<double> const&) const"
    with sketch(tracer, 2) as trace:
        for rank, end in zip(trace.ranks, (20, 100)):
            rank.call(signature, 0, end).collective("Barrier", end, 100)
    first = findings(tracer, trace.result)[0]
    assert first["text"].endswith("more in solver::Grid::relax than the others.")
    assert first["cause"] == signature


def test_an_idle_gpu_leads_to_its_gaps(tracer):
    with sketch(tracer, 1) as trace:
        trace.ranks[0].call("prepare", 0, 90).call("cudaDeviceSynchronize", 90, 100)
        trace.thread(0, "CUDA[0:7]", otf2.LocationType.ACCELERATOR_STREAM).call("spin", 90, 100)
    first = findings(tracer, trace.result)[0]
    assert (first["kind"], first["next_report"]) == ("gpu_idle", "gpu_gaps")


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_mpis_own_threads_do_not_count_as_computing(tracer, traced, mode):
    """Without -t mpi, nothing tells that they start inside MPI_Init."""
    result = traced("flood", 1, "--mode", mode, "-t", "pthread,io")
    if result.query("SELECT count(*) FROM threads WHERE kind != 'main'") == [(0,)]:
        pytest.skip("this MPI starts no thread")
    assert tracer.report("summary", result)[0]["threads"] == 1
    assert [row["thread"] for row in tracer.report("ranks", result, "--threads")] == [0]
