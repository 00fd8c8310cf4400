"""The figures that come from events: those of a part of a run, and of another tool's trace."""

import sqlite3
from contextlib import closing

import pytest
from sketch import otf2, pick, sketch

STREAM = otf2.LocationType.ACCELERATOR_STREAM


def visit(thread, region, start, end):
    thread.events.enter(start * thread.sketch.tick_ns, region)
    thread.events.leave(end * thread.sketch.tick_ns, region)


@pytest.fixture
def team(tracer, build):
    return tracer.run("--every-call", build("programs/small_team.c", "-fopenmp"))


def test_a_parallel_region_counts_once_in_a_window_too(tracer, team):
    for options in ([], ["--from=0"]):
        assert [row["calls"] for row in tracer.report("calls", team, *options)
                if row["name"].startswith("!$omp parallel")] == [1]


def test_constructs_outside_the_window_have_no_rows(tracer, team):
    assert tracer.report("openmp", team, "--to=1ns") == []


@pytest.fixture
def writer(tracer, any_mpi, build):
    program = build("programs/inlined_writer.c", "-O2", mpi=any_mpi)
    return lambda *options: tracer.run(*options, *any_mpi.launch(1), program)


def test_the_events_of_every_call_add_up_to_the_profile(tracer, writer):
    """Neither has what MPI writes for MPI-IO, and both name a caller that was inlined."""
    result = writer("--every-call")
    assert result.query("SELECT 1 FROM totals WHERE nested AND file NOT NULL AND bytes_out > 0")
    for report, options, keys in [("osrt_sum", [], ["name", "calls"]),
                                  ("calls", ["--sites"], ["name", "site", "calls"])]:
        whole, window = (sorted(pick(tracer.report(report, result, *options, *times), *keys))
                         for times in ([], ["--from=0"]))
        assert window == whole
    assert [site.split()[0] for name, site, _ in window if name == "MPI_File_write"] == ["save"]


@pytest.mark.parametrize("options", [[], ["--every-call"]])
def test_every_call_is_recommended_only_where_calls_are_missing(tracer, writer, options):
    result = writer(*options)
    for report in ["summary", "calls", "osrt_sum", "ranks"]:
        notes = tracer.tool("trace-report", report, "--from=0", result.folder).stderr
        assert notes.count("--every-call") == (0 if options else 1)


def test_a_critical_section_waits_only_until_its_block(tracer):
    with sketch(tracer, 1) as trace:
        critical, block = (
            trace.definitions.region(name, paradigm=otf2.Paradigm.OPENMP, region_role=role)
            for name, role in [("!$omp critical", otf2.RegionRole.CRITICAL),
                               ("!$omp critical sblock", otf2.RegionRole.CRITICAL_SBLOCK)])
        trace.ranks[0].events.enter(0, critical)
        visit(trace.ranks[0], block, 2, 10)
        trace.ranks[0].events.leave(10 * trace.tick_ns, critical)
    assert pick(tracer.report("locks", trace.result), "name", "wait_ns") == [("!$omp critical", 2)]


def test_threads_that_share_a_file_keep_their_reads_and_writes_apart(tracer):
    with sketch(tracer, 1) as trace:
        definitions = trace.definitions
        posix = definitions.io_paradigm("POSIX", "POSIX", otf2.IoParadigmClass.SERIAL,
                                        otf2.IoParadigmFlag.OS)
        file = definitions.io_regular_file("data", scope=trace.groups[0].system_tree_parent)
        handle = definitions.io_handle("", file, posix, otf2.IoHandleFlag.NONE)
        for thread, name, start, size in [(trace.ranks[0], "read", 0, 100),
                                          (trace.thread(0, "writer"), "write", 1, 7)]:
            mode = getattr(otf2.IoOperationMode, name.upper())
            thread.call(name, start, start + 5,
                        [("io_operation_begin", handle, mode, otf2.IoOperationFlag.NONE, size, 1)],
                        [("io_operation_complete", handle, size, 1)])
    assert pick(tracer.report("files", trace.result), "bytes_read", "bytes_written") == [(100, 7)]


def test_the_summaries_of_nsys_count_what_crosses_an_edge(tracer):
    with sketch(tracer, 1) as trace:
        visit(trace.ranks[0], trace.definitions.region("step", source_file="NVTX"), 0, 10)
        trace.thread(0, "caller").call("cudaDeviceSynchronize", 1, 9)
        trace.thread(0, "CUDA[0:7]", STREAM).call("first", 2, 5).call("second", 5, 9)
    rows = tracer.report("nsys_stats", trace.result, "--from=4ms", "--to=7ms")
    assert pick(rows, "name", "total_ns") == [
        ("step", 3), ("cudaDeviceSynchronize", 3), ("second", 2), ("first", 1)]


def test_score_ps_mark_for_an_idle_gpu_is_no_kernel(tracer):
    with sketch(tracer, 1) as trace:
        trace.ranks[0].call("prepare", 0, 100)
        stream = trace.thread(0, "CUDA[0:7]", STREAM)
        visit(stream, trace.definitions.region(
            "COMPUTE IDLE", source_file="CUDA_IDLE", paradigm=otf2.Paradigm.CUDA,
            region_role=otf2.RegionRole.ARTIFICIAL), 0, 90)
        stream.call("spin", 90, 100)
    result = trace.result
    assert ("device_parallel", 0.1) in pick(tracer.report("efficiency", result), "name", "value")
    assert [row["name"] for row in tracer.report("compare", result, result.folder)
            if row["kind"] == "kernel"] == ["spin"]
    tracer.tool("trace-report", "export", "--sqlite", "-o", "gpu.sqlite", result.folder)
    with closing(sqlite3.connect(tracer.cwd / "gpu.sqlite")) as database:
        assert database.execute("SELECT start FROM CUPTI_ACTIVITY_KIND_KERNEL").fetchall() == [
            (90_000_000,)]


def test_ranks_that_declare_no_events_still_wait(tracer):
    with sketch(tracer, 2) as trace:
        trace.ranks[0].recv(0, 3, source=1).collective("Barrier", 3, 5)
        trace.ranks[1].call("f", 0, 3).send(3, 3, to=0).collective("Barrier", 5, 5)
        for rank in trace.ranks:
            rank.location._number_of_events_written = 0
    assert pick(tracer.report("waits", trace.result), "kind", "wait_ns") == [
        ("late_sender", 3), ("wait_at_barrier", 2)]


def test_a_misspelt_anchor_is_not_taken_for_its_neighbour(tracer):
    with sketch(tracer, 1) as trace:
        trace.ranks[0].call("f", 0, 1)
    refused = tracer.tool("trace-report", trace.result.folder / "other.otf2", status=1)
    assert "other.otf2 does not exist" in refused.stderr
