"""What neither nvprof nor nsys reports, and nsys's command line."""

import re
import socket

import pytest

from cuda_tools import by_name, notes_of
from harness.commands import ROOT
from harness.sources import line_ending_in

MS = 1_000_000


@pytest.mark.parametrize("how, span, at_once", [("together", 10 * MS, 4), ("serial", 40 * MS, 1)])
def test_four_kernels_and_a_stall(cuda, tracer, how, span, at_once):
    result = tracer.run(cuda.program("examples/cuda/streams.cu"), how,
                        env=cuda.variables("backlog"))
    assert result.check()["gpu_streams"] == 4
    device, overall = tracer.report("gpu_span", result, "--range", "four")
    for row in device, overall:
        assert [row[key] for key in ("kernels", "span_ns", "busy_ns", "kernel_ns",
                                     "max_concurrency",
                                     "mean_concurrency")] == [4, span, span, 40 * MS, at_once,
                                                              at_once]
    assert overall["device"] == "all"

    gap, = tracer.report("gpu_gaps", result)
    starts, ends = (sorted(event.time * 1e9 / result.trace.ticks_per_second for event
                           in result.trace.select(record, region="spin(unsigned long long)"))
                    for record in ("Enter", "Leave"))
    slept = result.totals("total_ns")["usleep"]
    assert 5 * MS <= slept < gap["gap_ns"] == pytest.approx(starts[-1] - ends[-2], abs=1000)
    # Unless the host was also held up elsewhere, and for longer.
    assert (gap["cause"], gap["function"]) == ("sleep or wait", "usleep") or (
        gap["gap_ns"] > 2 * slept)

    warm = tracer.report("gpu_span", result, "--skip", "1", "--kernel", "sp*(*)")[0]
    assert (warm["kernels"], warm["busy_ns"]) == (5, span + MS)
    assert warm["span_ns"] == warm["busy_ns"] + gap["gap_ns"]
    assert tracer.report("gpu_span", result, "--kernel", "other") == []
    assert tracer.report("gpu_gaps", result, "--range", "four") == []
    refused = tracer.tool("trace-report", "gpu_span", "--range", "fuor", result.folder, status=1)
    assert "did you mean" in refused.stderr

    row, = tracer.report("cuda_gpu_kern_sum", result)
    assert [row[f"{key}_ns"] for key in ("total", "median", "min", "max")] == [141 * MS, 10 * MS,
                                                                               MS, 100 * MS]
    assert row["stddev_ns"] == pytest.approx(37_649_701, abs=1)


def test_each_gap_has_its_cause(cuda, tracer):
    source = ROOT / "test/cupti/programs/scenes.cu"
    result = tracer.run(cuda.program(source), "stall", env=cuda.variables("gpus=2"))
    gaps = sorted(tracer.report("gpu_gaps", result, "--top", "4"), key=lambda gap: gap["start_ns"])
    assert [(gap["cause"], gap["function"]) for gap in gaps] == [
        ("computation", "prepare_input(int)"), ("I/O", "read"), ("sleep or wait", "usleep"),
        ("synchronisation", "cudaDeviceSynchronize")]
    assert gaps[2]["site"].endswith(f"(scenes.cu:{line_ending_in(source, 'the sleep')})")


def ring(cuda, mpi, script):
    """The words after the launcher's that run the example behind a line of shell."""
    return ["env", *(f"{name}={value}" for name, value in cuda.variables().items()),
            ROOT / "examples/cuda/one-gpu-each", "sh", "-c", f'{script}; exec "$0"',
            cuda.program("examples/cuda/peer_ring.cu", mpi=mpi)]


def test_peer_copies_on_two_nodes_have_their_real_ends(cuda, any_mpi, two_nodes, tracer):
    """Every rank sees device 0 alone, and CUPTI tells each of its peer in another way."""
    script = ("set -- listed unlisted invalid plain; shift $CUDA_VISIBLE_DEVICES; "
              f'[ "$1 $(hostname)" = "listed {two_nodes.remote}" ] && set -- own; '
              "export CUDA_DOUBLE=gpus=4,hidden=$1")
    result = tracer.run(*two_nodes.launch(any_mpi, 4, monotonic_shift_s=1000),
                        *ring(cuda, any_mpi, script))
    assert result.check()["ranks"] == 8
    assert notes_of(result) == []
    told = re.findall(r"on (\S+) copied (\d+) bytes from (\S+) to (\S+)", result.stdout)
    assert len(told) == 8
    matrix = tracer.report("gpu_matrix", result)
    assert sorted((row["source_host"], str(row["bytes"]), row["source_pci"], row["target_pci"])
                  for row in matrix) == sorted(told)
    assert all(row["source_host"] == row["target_host"] and row["copies"] == 5 for row in matrix)
    assert len({row["source_uuid"] for row in matrix}) == 8
    assert matrix[0]["bytes_per_second"] == pytest.approx(16e9, rel=0.01)
    assert by_name(tracer.report("gpu", result), "calls")["[CUDA memcpy PtoP]"] == 40
    assert result.query("SELECT name, sum(count) FROM gpu_totals WHERE kind = 'copy' "
                        "GROUP BY name") == [("[CUDA memcpy PtoP]", 40)]

    # All are on one clock: no rank begins a step before every rank's GPU has ended the last.
    kernels = [row for row in tracer.report("cuda_gpu_trace", result) if row["grid_x"]]
    for first in range(0, 40, 8):
        assert {row["rank"] for row in kernels[first:first + 8]} == set(range(8))
    assert [row["device"] for row in tracer.report("gpu_span", result, "--ranks", "6")] == [
        f"{two_nodes.remote} GPU 2", "all"]
    assert "MPI wait" in {gap["cause"] for gap in tracer.report("gpu_gaps", result)}


@pytest.mark.parametrize("hidden, is_known", [("listed", True), ("invalid", False)])
def test_a_peer_whose_owner_is_not_traced_is_never_dropped(cuda, any_mpi, tracer, hidden, is_known):
    script = (f"export CUDA_DOUBLE=gpus=2,hidden={hidden}; "
              "[ $CUDA_VISIBLE_DEVICES = 0 ] || export TRACE_RUN_TRACE=mpi")
    result = tracer.run(*any_mpi.launch(2), *ring(cuda, any_mpi, script))
    row, = tracer.report("gpu_matrix", result)
    assert (row["copies"],
            row["target"]) == (5, f"{socket.gethostname()} GPU 1" if is_known else "unknown")


def test_the_command_line_of_nsys_works_as_typed(cuda, tracer):
    typed = "profile -t nvtx,cuda -o out --stats=true --force-overwrite true".split()
    for _ in range(2):
        finished = tracer.tool("trace-run", *typed, cuda.program("examples/cuda/copies.cu"),
                               env=cuda.variables())
    assert finished.stdout == "done\n"
    assert re.findall(r"\((\w+_sum)\)", finished.stderr) == [
        "nvtx_sum", "cuda_api_sum", "cuda_gpu_kern_sum", "cuda_gpu_mem_time_sum",
        "cuda_gpu_mem_size_sum"]
    assert re.search(r"Time \(%\) +Total Time \(ns\) +Instances +Avg \(ns\) +Med \(ns\) "
                     r"+Min \(ns\) +Max \(ns\) +StdDev \(ns\) +Style +Range", finished.stderr)
    assert re.search(r"3\.146 +1 .* 0\.000 +\[CUDA memcpy DtoD\]", finished.stderr)


def test_stats_has_nvprofs_table_only_after_gpu_work(cuda, tracer):
    program = cuda.program("examples/cuda/copies.cu")
    assert "GPU activities:" in tracer.run("--stats", program, env=cuda.variables()).stderr
    assert "Time(%)" not in tracer.run("--stats", "true").stderr


@pytest.mark.parametrize("typed, named", [
    ("--gpu-metrics-devices=all", "--gpu-metrics-devices"), ("-c nvtx", "--capture-range=nvtx"),
    ("-t cuda,cublas", "--trace=cublas"), ("--cuda-graph-trace graph", "--cuda-graph-trace=graph"),
    ("-o out_%q{RANK}", "%-patterns")])
def test_other_options_of_nsys_are_refused_by_name(tracer, typed, named):
    refused = tracer.tool("trace-run", "profile", *typed.split(), "true", status=125)
    assert named in refused.stderr and "not supported" in refused.stderr
