"""CUDA programs from nvcc, traced against the test double."""

import signal
from collections import Counter

import pytest

from cuda_tools import by_name, notes_of
from harness.commands import run
from harness.tracer import Result
from harness.window import assert_fits_window, check_window

SCENES = "test/cupti/programs/scenes.cu"
SPIN = "spin(unsigned long long)"
NCCL = "ncclDevKernel_AllReduce()"
MEBIBYTE = 1 << 20


def kernel_counts(result):
    return dict(result.query("SELECT name, sum(count) FROM gpu_totals "
                             "WHERE kind IN ('kernel', 'communication') GROUP BY name"))


@pytest.fixture(scope="module")
def copies(cuda, module_tracer):
    return module_tracer.run(cuda.program("examples/cuda/copies.cu"), env=cuda.variables("gpus=2"))


def test_every_copy_has_its_bytes_memory_and_devices(copies, module_tracer):
    assert copies.stdout == "copied to a peer\ndone\n"
    assert notes_of(copies) == []
    copies.check()
    rows = [row for row in module_tracer.report("cuda_gpu_trace", copies) if row["bytes"]]
    first, second = (f"{rows[0]['device_host']} GPU {number}" for number in (0, 1))
    assert by_name(rows, "bytes", "source_memory", "target_memory", "source", "target") == {
        "[CUDA memset]": (8 * MEBIBYTE, None, "Device", None, None),
        "[CUDA memcpy HtoD]": (MEBIBYTE, "Pageable", "Device", "host", first),
        "[CUDA memcpy DtoH]": (2 * MEBIBYTE, "Device", "Pinned", first, "host"),
        "[CUDA memcpy DtoD]": (3 * MEBIBYTE, "Device", "Device", first, first),
        "[CUDA memcpy PtoP]": (4 * MEBIBYTE, "Device", "Device", first, second),
        "[CUDA Unified Memory memcpy HtoD]": (MEBIBYTE, "Managed", "Managed", "host", first)}
    assert [(event.record, event.bytes) for event in copies.trace.select("RmaGet", "RmaPut")
            if event.region == "[CUDA memcpy DtoH]"] == [("RmaPut", 2 * MEBIBYTE)]


def test_streams_lie_under_their_device_and_process(copies):
    trace = copies.trace
    locations, groups, nodes = (trace.tables[kind]
                                for kind in ("Location", "LocationGroup", "SystemTreeNode"))
    named = {name: ref for ref, name in trace.names("Location").items() if name.startswith("CUDA")}
    assert set(named) == {"CUDA[0:7]", "CUDA[0:13] work", "CUDA[0:unified memory]",
                          "CUDA[0] memory", "CUDA[1] memory"}
    context = groups[locations[named["CUDA[0:13] work"]].locationGroup]
    assert trace.names("LocationGroup")[context.id] == "CUDA Context 1"
    assert context.creatingLocationGroup == 0
    assert trace.names("SystemTreeNode")[nodes[context.systemTreeParent].id] == "GPU 0"
    assert len(trace.select("Metric", location=named["CUDA[0] memory"])) == 2
    assert copies.query("SELECT number, peak_bytes FROM gpu_memory JOIN gpus ON gpus.id = gpu") == [
        (0, 8 * MEBIBYTE), (1, 4 * MEBIBYTE)]


def test_the_nodes_of_a_graph_belong_to_its_launch(copies, module_tracer):
    rows = module_tracer.report("cuda_kern_exec_sum", copies)
    assert by_name(rows, "api_name", "count") == {
        "void scale<double>(double*, double)": ("cudaLaunchKernel", 1),
        "void scale<float>(float*, float)": ("cudaGraphLaunch", 6)}
    assert rows[0]["pid"] == rows[0]["tid"] == copies.query("SELECT pid FROM processes")[0][0]


@pytest.mark.parametrize("runtime, options", [
    ("double", ["version=18", "records=7"]),
    ("shared", ["version=26", "overlap", "wrap", "inner-ids", "records=50"]),
    ("shared", ["version=130100"])])
def test_work_is_linked_to_its_call_however_cupti_behaves(cuda, tracer, runtime, options):
    result = tracer.run(cuda.program(SCENES, runtime), "work", env=cuda.variables(*options))
    figures = result.check()
    assert notes_of(result) == []
    assert (figures["calls"][SPIN], figures["calls"]["cudaLaunchKernel"]) == (301, 302)
    assert "cuLaunchKernel" not in figures["calls"]
    assert (figures["gpu_streams"] > 4) == ("overlap" in options)
    launches = tracer.report("cuda_kern_exec_sum", result)
    assert sorted(row["count"] for row in launches) == [1, 1, 100, 100, 100]
    assert len({row["tid"] for row in launches}) == 4

    nccl, = (row for row in tracer.report("cuda_gpu_trace", result) if row["name"] == NCCL)
    assert [nccl[f"{part}_{axis}"] for part in ("grid", "block") for axis in "xyz"] == [2, 3, 4, 5,
                                                                                        6, 7]
    assert (nccl["registers_per_thread"], nccl["dynamic_shared_bytes"], nccl["stream"]) == (32,
                                                                                            1024, 7)
    assert tracer.report("gpu_span", result)[0]["communication_ns"] == nccl["duration_ns"]

    # The call has its line and its path, also where the runtime is a part of the program.
    assert result.query("""
        SELECT caller FROM sites JOIN functions ON functions.id = sites.function
        WHERE name = 'cudaDeviceSynchronize'""") == [("wait_for_gpu()",)]
    assert result.query("""
        SELECT routines.name FROM paths AS call JOIN functions ON functions.id = call.function
        JOIN paths AS inner ON inner.id = call.parent JOIN paths AS outer ON outer.id = inner.parent
        JOIN routines ON routines.id = outer.routine JOIN path_totals ON path_totals.path = call.id
        WHERE functions.name = 'cudaDeviceSynchronize' AND calls = 1""") == [("work()",)]
    awaited = {event.attributes["awaited stream"]
               for event in result.trace.select("Leave", region="cudaStreamSynchronize")}
    assert awaited == {13, 14, 15}


def test_work_without_a_call_is_kept(cuda, tracer):
    result = tracer.run("-t", "cuda", cuda.program(SCENES), "end", "well",
                        env=cuda.variables("silent=3"))
    assert result.check()["calls"][SPIN] == 10
    launches = tracer.tool("trace-report", "cuda_kern_exec_sum", result.folder)
    missing = 10 - result.totals()["cudaLaunchKernel"]
    assert missing > 1 and f"no launching call for {missing} kernels" in launches.stderr


def test_polls_are_counted_and_are_few_events(cuda, tracer):
    result = tracer.run(cuda.program(SCENES), "poll", env=cuda.variables())
    polls = int(result.stdout)
    assert by_name(tracer.report("cuda_api_sum", result), "calls")["cudaEventQuery"] == polls
    assert result.check()["calls"]["cudaEventQuery"] < 20 + polls / 50


@pytest.mark.parametrize("how, status", [
    ("abort", -signal.SIGABRT), ("terminate", -signal.SIGTERM), ("kill", -signal.SIGKILL),
    ("_exit", 0), ("exec", 0), ("reset", 0), ("fork", 0)])
def test_the_history_survives_any_ending(cuda, tracer, how, status):
    result = tracer.run(cuda.program(SCENES), "end", how, env=cuda.variables(), status=status)
    assert result.check(partial=True)["calls"][SPIN] == kernel_counts(result)[SPIN] == 10
    assert notes_of(result) == []


@pytest.mark.parametrize("scene, option, kept, note", [
    ("unfinished", "", 10, "2 GPU records are left out as incomplete"),
    ("well", "drop=3", 7, "CUPTI dropped 3 GPU records")])
def test_losses_are_counted(cuda, tracer, scene, option, kept, note):
    result = tracer.run(cuda.program(SCENES), "end", scene, env=cuda.variables(option))
    assert result.check()["calls"][SPIN] == kept
    assert note in result.stderr


@pytest.mark.parametrize("option, cause, remedy", [
    ("subscribe=39", "MULTIPLE_SUBSCRIBERS", "another profiler"),
    ("subscribe=15", "NOT_INITIALIZED", "update the driver"),
    ("enable=35", "INSUFFICIENT_PRIVILEGES", "NVreg_RestrictProfilingToAdminUsers"),
    ("enable=999", "UNKNOWN", "update the driver"),
    ("unified=28", "UM_PROFILING_NOT_SUPPORTED", "migrations of unified memory are not recorded"),
    ("fatal=8", "the double was told to fail", "later CUDA calls and GPU work are not recorded")])
def test_a_refusal_is_explained_once_and_tracing_goes_on(cuda, tracer, option, cause, remedy):
    result = tracer.run(cuda.program("examples/cuda/copies.cu"), env=cuda.variables(option))
    assert result.stdout == "done\n"
    message, = (line for line in result.stderr.splitlines() if "CUPTI" in line)
    assert cause in message and remedy in message
    assert result.check()["calls"]["compute"] == 1
    assert bool(kernel_counts(result)) == option.startswith("unified")


def test_another_injected_tool_keeps_its_place(cuda, tracer):
    result = tracer.run("printenv", "CUDA_INJECTION64_PATH",
                        env={"CUDA_INJECTION64_PATH": "/other.so"})
    assert result.stdout == "/other.so\n"
    assert result.stderr.count("another tool is attached through CUDA_INJECTION64_PATH") == 1


def test_the_module_is_found_from_an_empty_environment(cuda, tracer):
    result = tracer.run("env", "-i", f"LD_LIBRARY_PATH={cuda.double}", cuda.program(SCENES), "end",
                        "well")
    assert kernel_counts(result) == {SPIN: 10}


def test_the_module_is_not_loaded_without_a_need(cuda, tracer):
    assert "libtrace-run-cuda" not in tracer.run("cat", "/proc/self/maps").stdout
    result = tracer.run("-t", "all,-cuda", cuda.program(SCENES), "end", "well",
                        env=cuda.variables() | {"LD_DEBUG": "files"})
    assert "libcuda.so.1" in result.stderr and "libcupti" not in result.stderr


def test_a_real_program_without_a_driver_fails_as_it_does_untraced(cuda, tracer):
    program = cuda.program("examples/cuda/streams.cu", "static")
    alone = run(program, status=None)
    if alone.returncode == 0:
        pytest.skip("this machine has a GPU; run scripts/gpu-check")
    traced = tracer.run("-q", program, status=alone.returncode)
    assert (traced.stdout, traced.stderr) == (alone.stdout, alone.stderr)
    assert "cudaStreamCreate(&stream) failed" in alone.stderr


def test_profile_mode_has_the_totals(cuda, tracer):
    result = tracer.run("--mode=profile", cuda.program(SCENES), "tick", "3", env=cuda.variables())
    rows = tracer.report("nsys_stats", result)
    assert by_name(rows, "total_ns")[SPIN] == 30_000_000
    assert {row["name"]: row["instances"] for row in rows if "instances" in row} == {
        SPIN: 3, "tick": 3, "all": 1}


def test_a_window_has_its_part_of_the_work(cuda, tracer):
    result = tracer.run("--delay=400ms", "--duration=300ms", cuda.program(SCENES), "tick", "100",
                        env=cuda.variables())
    calls = Counter(check_window(result)["calls"])
    for name in (SPIN, "tick"):
        assert_fits_window(calls[name], result.stdout.splitlines(), 400, 300)
    assert calls["all"] == 1 or calls["all"] == calls["tick"] == 0
    assert kernel_counts(result) == {SPIN: 100}


def test_streams_beyond_the_limit_share_a_location(cuda, tracer):
    result = tracer.run(cuda.program(SCENES), "streams", "200", env=cuda.variables())
    assert 128 < result.check()["gpu_streams"] < 140
    assert Counter(row["stream"] for row in tracer.report("cuda_gpu_trace", result)) == Counter(
        range(13, 213))


def test_more_records_than_are_sorted_at_once(cuda, tracer):
    result = tracer.run("-t", "cuda", cuda.double / "flood", "300000", env=cuda.variables())
    assert result.query("SELECT sum(count) FROM gpu_totals") == [(300_000,)]
    run("otf2-print", "--silent", "-Werror", result.anchor)
    row = tracer.report("gpu_span", result)[0]
    assert (row["kernels"], row["kernel_ns"], row["max_concurrency"]) == (225_000, 150 * 225_000, 6)


def test_a_filter_leaves_kernels_and_ranges_to_the_totals(cuda, tracer):
    (tracer.cwd / "rules").write_text(
        "SCOREP_REGION_NAMES_BEGIN\nEXCLUDE *scale<float>* copy\nSCOREP_REGION_NAMES_END\n")
    result = tracer.run("--filter=rules", cuda.program("examples/cuda/copies.cu"),
                        env=cuda.variables())
    named = {"void scale<float>(float*, float)", "copy", "void scale<double>(double*, double)",
             "compute"}
    assert named & set(result.check()["calls"]) == {"void scale<double>(double*, double)",
                                                    "compute"}
    assert named <= {name for name, in result.query("SELECT name FROM gpu_totals")}


@pytest.mark.parametrize("options, launches", [
    ((), 5), (("--start-paused",), 3), (("profile", "-c", "cudaProfilerApi"), 3)])
def test_the_profiler_calls_pause_and_resume(cuda, tracer, options, launches):
    result = Result(tracer.new_folder())
    tracer.tool("trace-run", *options, "-o", result.folder, cuda.program(SCENES), "part",
                env=cuda.variables())
    assert result.check()["calls"]["cudaLaunchKernel"] == launches
    assert kernel_counts(result) == {SPIN: launches}


def test_a_script_s_lines_are_the_sites_of_its_calls(cuda, python, tracer):
    script = tracer.cwd / "job.py"
    script.write_text(f"""import ctypes
runtime, memory = ctypes.CDLL("libcudart.so.{cuda.major}"), ctypes.c_void_p()
def wait():
    runtime.cudaDeviceSynchronize()
assert runtime.cudaMalloc(ctypes.byref(memory), ctypes.c_size_t(4096)) == 0
wait()
wait()
runtime.cudaDeviceSynchronize()
""")
    result = tracer.run(python, script, env=cuda.variables())
    result.check()
    assert result.query("""
        SELECT caller, source_line, sum(calls) FROM totals JOIN sites ON sites.id = site
        JOIN functions ON functions.id = function WHERE name = 'cudaDeviceSynchronize'
        GROUP BY site ORDER BY source_line""") == [("wait", 4, 2), ("<module>", 8, 1)]
    folded = tracer.tool("trace-report", "stacks", result.folder).stdout.splitlines()
    assert any(";<module>;wait;" in line and ";cudaDeviceSynchronize " in line for line in folded)
