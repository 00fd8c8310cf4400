"""Samples and call paths, from the process to the profile and the trace."""

import os
import re
import shutil
import signal
from collections import Counter
from functools import cache

import pytest

from harness.commands import SPINNING, run, wait_until
from harness.window import check_window
from sampled import OPTIMISED, by_path, check_unwind_distances, line_of, rooted_share, under

FAST = ("--sample-rate", 10_000)
NAMES = {
    "shares.c": ("sixty", "thirty", "ten", "outer", "spin"),
    "shares.cpp": ("work::Solver::sixty()", "void work::thirty<int>(int)", "work::ten()",
                   "work::outer()", "work::spin(double)"),
    "shares.f90": ("work::sixty", "work::thirty", "work::ten", "work::outer", "work::spin"),
}


def need_perf(result):
    if result.query("SELECT DISTINCT timer FROM samplers") != [("perf",)]:
        pytest.skip("perf_event is not permitted here")


@pytest.mark.parametrize("timer", ["posix", "perf"])
@pytest.mark.parametrize("source", NAMES)
def test_shares_paths_lines_and_inlined_frames(build, tracer, source, timer):
    # Fortran has no attributes for it: these flags inline what is private, and nothing else.
    inlining = ["-fPIC", "-finline-limit=1000"] if source.endswith("f90") else []
    program = build(f"programs/{source}", *OPTIMISED, *inlining)
    result = tracer.run("--sample-timer", timer, "--sample-rate", 1000, program)
    if timer == "perf":
        need_perf(result)
    assert result.query("SELECT DISTINCT timer FROM samplers") == [(timer,)]
    sixty, thirty, ten, outer, spin = NAMES[source]
    cpu = by_path(result, "cpu_ns")
    assert cpu.total() == pytest.approx(1e9, rel=0.06)
    for share, remark, names in [(60, "sixty", [sixty]), (30, "thirty", [outer, thirty]),
                                 (10, "ten", [outer, ten])]:
        assert 100 * under(cpu, *names, spin) / cpu.total() == pytest.approx(share, abs=3)
        hottest = max((path for path in cpu if under({path: 1}, *names, spin)), key=cpu.get)
        assert [frame[:3] for frame in hottest[-2:]] == [
            (names[-1], line_of(source, f"in {remark}"), False),
            (spin, line_of(source, "hot"), True)]
    assert rooted_share(result, within=spin) == 1

    assert result.check()["samples"] == pytest.approx(by_path(result, "samples").total(), abs=2)
    entered = check_unwind_distances(result.trace)
    assert [entered[name] for name in (sixty, thirty, ten, outer)] == [1, 1, 1, 1]


def test_a_rate_that_cannot_be_had_is_reported_and_times_follow_the_true_one(build, tracer):
    result = tracer.run("-q", "--mode", "profile", "--sample-timer", "posix", *FAST,
                        build("programs/deep.c", *OPTIMISED), 3, 0.3)
    [(period_ns,)] = result.query("SELECT period_ns FROM samplers")
    assert f"sampled at {1e9 / period_ns:.0f} Hz, not 10000 Hz, because CPU-time" in result.stderr
    assert by_path(result, "cpu_ns").total() == pytest.approx(0.3e9, rel=0.1)


@pytest.fixture(scope="module")
def trace_waits(any_mpi, build, module_tracer):
    program = build("programs/waits.c", *OPTIMISED, mpi=any_mpi)
    return cache(lambda *options: module_tracer.run(*options, *any_mpi.launch(2), program,
                                                    env=SPINNING))


def test_without_sampling_the_trace_has_plain_records(trace_waits):
    result = trace_waits("-t", "mpi")
    assert result.check()["samples"] == 0
    assert not result.trace.tables["CallingContext"]
    assert result.query("SELECT count(*) FROM path_totals") == [(0,)]


@pytest.fixture(scope="module", params=["trace", "profile"])
def waits(request, trace_waits):
    return trace_waits("--mode", request.param)


def test_long_calls_land_under_the_function_that_made_them(waits):
    calls, time, received = (by_path(waits, column, rank=1)
                             for column in ("calls", "total_ns", "bytes_in"))
    patient, hasty = (("main", name, "exchange", "ask", "MPI_Sendrecv")
                      for name in ("patient", "hasty"))
    assert (under(calls, *patient), under(calls, *hasty)) == (3, 3)
    assert (under(received, *patient), under(received, *hasty)) == (300, 21)
    assert under(time, *patient) > 0.17e9 and under(time, *hasty) > 0.055e9


def test_short_calls_take_the_path_of_their_stack_depth(waits):
    calls = by_path(waits, "calls", rank=0)
    assert under(calls, "main", "reduce", "inlined_reduce", "MPI_Allreduce") == 1000
    assert under(calls, "main", "deeper", "reduce", "inlined_reduce", "MPI_Allreduce") == 2000


@pytest.mark.parametrize("column", ["calls", "total_ns", "bytes_out", "bytes_in"])
def test_the_paths_add_up_to_the_totals(waits, column):
    sums = Counter()
    for path, value in by_path(waits, column).items():
        sums[path[-1].name] += value
    # What MPI allocates for itself is in the totals alone.
    totals = {name: value for name, value in waits.totals(column).items() if "MPI_" in name}
    assert {name: sums[name] for name in totals} == pytest.approx(
        totals, abs=100 if column == "total_ns" else 0)


def test_the_tracers_own_frames_never_show(waits):
    assert not [row for row in waits.query("SELECT module FROM routines") if "trace-run" in row[0]]


def test_the_timeline_has_the_calls_under_the_programs_functions(trace_waits):
    result = trace_waits("--mode", "trace")
    trace = result.trace
    assert result.check()["messages"]["matched"] == 12
    check_unwind_distances(trace)
    assert [trace.path_of(event.context)[-4:]
            for event in trace.select("Enter", region="MPI_Sendrecv")] == [
        ("main", name, "ask", "MPI_Sendrecv") for name in ("patient", "hasty")] * 3
    # Time in a call stays that call's, and is not spread over MPI's own functions.
    paths = [trace.path_of(event.context) for event in trace.select("Sample", process=1)]
    assert {path[-1] for path in paths if "MPI_Sendrecv" in path} == {"MPI_Sendrecv"}


def test_blocking_calls_and_large_allocations_have_their_own_paths(build, tracer):
    result = tracer.run(build("programs/blocks.c", *OPTIMISED))
    time, allocated, calls = (by_path(result, name) for name in ("total_ns", "bytes_out", "calls"))
    assert under(time, "main", "patient", "fetch", "read") > 0.05e9
    assert under(calls, "main", "hasty", "fetch", "read") == 1
    assert under(allocated, "main", "patient", "fetch", "malloc") == 8 << 20
    assert under(allocated, "main", "hasty", "fetch", "malloc") == 2 << 20
    assert under(calls, "main", "nibble", "malloc") == 100_000
    assert under(calls, "feed", "usleep") == 2
    assert under(calls, "[no stack]") == 0
    result.check()
    check_unwind_distances(result.trace)


@pytest.mark.parametrize("binding", ["MPIF_H", "USE_F08"])
def test_a_fortran_calls_path_ends_in_the_program(any_mpi, build, tracer, binding):
    program = build("../interpose/mpi/programs/bindings.F90", f"-D{binding}",
                    "-fallow-argument-mismatch", mpi=any_mpi)
    calls = by_path(tracer.run(*any_mpi.launch(2), program), "calls")
    callers = {path[-2] for path in calls if path[-1].name.startswith("MPI_")}
    assert {frame.module for frame in callers} == {str(program)}
    assert under(calls, "[no stack]", "bindings") == 0


def test_paths_that_never_recur_outlast_the_threads_table(build, tracer):
    result = tracer.run("--sample-rate", 1000, build("programs/deep.c", *OPTIMISED), 400, 0.3)
    assert result.query("SELECT count(*) > 8192 FROM paths") == [(1,)]
    cpu = by_path(result, "cpu_ns")
    assert under(cpu, "main", "descend") == pytest.approx(0.3e9, rel=0.15)
    assert max(map(len, cpu)) < 415
    assert rooted_share(result) > 0.99


def test_a_stack_that_is_too_deep_is_marked(build, tracer):
    result = tracer.run(build("programs/deep.c", *OPTIMISED), 2000, 0.1)
    samples = by_path(result, "samples")
    assert under(samples, "[cut off]", "descend") >= 0.7 * samples.total() > 0


def test_a_library_that_takes_anothers_place_is_told_apart(build, tracer):
    libraries = [build("programs/call_back.c", "-shared", "-fPIC", f"-DFRAME_SIZE={size}",
                       name=f"lib{size}.so") for size in (300, 900)]
    result = tracer.run(build("programs/replaced.c"), *libraries)
    if len(set(result.stdout.split())) != 1:
        pytest.skip("the loader chose another address for the second library")
    cpu = Counter()
    for path, value in by_path(result, "cpu_ns").items():
        cpu.update({frame.module: value for frame in path if frame.name == "call_back"})
    assert cpu == pytest.approx({str(library): 0.1e9 for library in libraries}, rel=0.3)
    # A sample may also meet a library's start-up code, which has no unwind table.
    assert rooted_share(result, within="compute") == 1


def test_a_program_that_was_rebuilt_is_not_misread(build, tracer):
    program = shutil.copy(build("programs/deep.c", *OPTIMISED), tracer.cwd / "app")
    result = tracer.run("--no-merge", program, 0, 0.1)
    shutil.copy(build("programs/shares.c", *OPTIMISED), program)
    assert "rebuilt since the run" in tracer.merge(result.folder).stderr
    names = [name for name, in result.query("SELECT name FROM routines WHERE module = ?",
                                            str(program))]
    assert names and all(re.fullmatch(r"app\+0x[0-9a-f]+", name) for name in names)
    # One entry for each function, from what the unwind tables said at the time.
    assert len(names) <= 4


def test_samples_outlast_a_kill(build, tracer):
    running, result = tracer.start("sh", "-c", 'echo $$; exec "$0" 3 60',
                                   build("programs/deep.c", *OPTIMISED))
    with running:
        pid = int(wait_until(lambda: running.stdout, "the program's number"))
        ticks = os.sysconf("SC_CLK_TCK") * 0.2
        wait_until(lambda: int(open(f"/proc/{pid}/stat").read().split()[13]) > ticks, "work")
        os.kill(pid, signal.SIGKILL)
        running.wait()
    assert under(by_path(result, "cpu_ns"), "main", "descend") > 0.15e9
    assert result.check(partial=True)["sampled"]["descend"] >= 10


def test_only_samples_in_the_window_are_events(build, tracer):
    result = tracer.run("--duration", "100ms", build("programs/deep.c", *OPTIMISED), 3, 0.4)
    figures = check_window(result)
    assert figures["samples"] > 0 or int(result.stdout) > 0.1e9
    assert figures["duration_s"] < 0.11
    assert figures["samples"] < by_path(result, "samples").total() / 2


@pytest.mark.parametrize("timer", ["posix", "perf"])
def test_the_programs_signals_stacks_and_sleeps_are_its_own(build, tracer, timer):
    program = build("programs/own_signals.c", *OPTIMISED)
    result = tracer.run("--sample-timer", timer, *FAST, program)
    assert result.stdout == run(program).stdout
    cpu = by_path(result, "cpu_ns")
    assert under(cpu, "in_handler", "compute") > 0.02e9
    assert under(cpu, "all_blocked", "compute") > 0.02e9
    assert under(cpu, "on_tiny_stack") > 0
    assert under(cpu, "urgent_blocked", "compute") > 0.02e9
    assert rooted_share(result) > 0.98


def test_threads_that_throw_load_fork_and_allocate(build, tracer):
    seconds = float(os.environ.get("TEST_TURMOIL_S", 1.5))
    libraries = [build("programs/call_back.c", "-shared", "-fPIC", f"-DFRAME_SIZE={size}",
                       name=f"lib{size}.so") for size in (300, 900)]
    result = tracer.run("--mode", "profile" if seconds < 10 else "trace", *FAST,
                        build("programs/turmoil.cpp", *OPTIMISED), seconds, *libraries,
                        limit_s=120 + 4 * seconds)
    assert result.stdout == "ok\n"
    assert under(by_path(result, "samples"), "activities::throw_from(int)") > 0
    assert rooted_share(result) > 0.98
