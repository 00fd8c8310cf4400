"""MPI_Pcontrol, trace_run_pause and --start-paused."""

import pytest

from harness.commands import ROOT


@pytest.fixture
def pausing(mpi, build):
    program = build("programs/pausing.c", mpi=mpi)
    return lambda *arguments: [*mpi.launch(3), program, *arguments]


@pytest.mark.parametrize("options", [(), ("--start-paused",)])
def test_only_the_laps_between_the_pauses_are_recorded(pausing, tracer, options):
    result = tracer.run(*options, *pausing("together", "0"))
    assert result.stdout == "done\n" and "tracing was paused" in result.stderr
    figures = result.check()
    lengths = [*range(40, 60), *[42, 49, 56] * 2]
    assert figures["messages"] == {"matched": 3 * len(lengths), "bytes": 3 * sum(lengths),
                                   "unmatched": 0}
    assert figures["calls"]["MPI_Bcast"] == 3 * 6 == result.totals()["MPI_Bcast"]
    assert ("MPI_Init" in figures["calls"]) == (not options)
    assert "MPI_Comm_dup" not in result.totals()
    ((run_ns,),) = result.query("SELECT duration_ns FROM run")
    paused_ns = min(result.totals("total_ns", rank)["(paused)"] for rank in range(3))
    assert tracer.report("efficiency", result)[0]["elapsed_ns"] < run_ns - paused_ns / 2


@pytest.mark.parametrize("seed", ["1", "2"])
def test_ranks_that_pause_apart_keep_only_whole_messages(pausing, tracer, seed):
    figures = tracer.run(*pausing("apart", seed)).check()
    assert 100 < figures["messages"]["matched"] < 3 * (120 + 2 * 18)


def test_a_rank_that_never_pauses_is_not_paired_wrongly(pausing, tracer):
    result = tracer.run(*pausing("some", "1"))
    assert result.check(partial=True)["messages"]["matched"] > 0
    assert "pause on all ranks" in result.stderr


def test_pcontrol_pauses_also_when_mpi_is_not_recorded(any_mpi, build, tracer):
    program = build("programs/pausing.c", mpi=any_mpi)
    result = tracer.run("-t", "io", *any_mpi.launch(2), program, "together", "0")
    assert "tracing was paused" in result.stderr and "puts" not in result.totals()


def test_what_straddles_a_pause(build, tracer):
    marked = build("programs/marked.cpp", f"-I{ROOT / 'api'}", "-Wall", "-Wextra", "-Werror")
    result = tracer.run(marked, "pauses")
    calls = result.check()["calls"]
    assert [calls.get(name) for name in ("before", "unseen", "after", "usleep")] == [1, None, 1, 1]
    assert result.totals()["usleep"] == 1
    assert not any("spin" in row["function"] for row in tracer.report("hotspots", result))
    ((peak, unfreed),) = result.query("SELECT peak_heap_bytes, unfreed_bytes FROM processes")
    assert peak > 4 << 20 and 0 < unfreed < 1 << 20
    times = result.totals("total_ns")
    ((life_ns,),) = result.query("SELECT end_ns - start_ns FROM processes")
    assert 200e6 < times["(paused)"] < life_ns - times["around"]
