"""Python's functions in place of the interpreter's frames: in stacks, and as the sites of calls."""

import os
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from harness.commands import ROOT, require, run
from harness.pythons import ask, require_modules
from sampled import PROGRAMS, by_path, check_unwind_distances, line_of, under

OFTEN = ("--sample-rate", 2000)


def sites(result, function, column="calls"):
    """One column of a function's totals, by caller, file name and line."""
    rows = result.query(f"""
        SELECT caller, source_file, source_line, {column} FROM totals
        JOIN sites ON sites.id = site JOIN functions ON functions.id = function
        WHERE name = ?""", function)
    sums = Counter()
    for caller, file, line, value in rows:
        sums[caller, Path(file or "").name, line] += value
    return sums


def site(script, caller, remark):
    return caller, script, line_of(script, remark)


def test_the_layout_is_that_of_the_headers(python, build, tmp_path):
    headers = Path(ask(python, "sysconfig.get_path('include')"))
    if not (headers / "internal").exists():
        pytest.skip(f"the headers of {python} are not installed")
    stated = run(build("programs/python_layout.c", "-isystem", headers)).stdout
    check = tmp_path / "check.cpp"
    check.write_text(f"""#include "unwind/python/layout.hpp"
        using namespace trace_run::unwind::python;
        constexpr Layout stated{{{stated}}};
        static_assert(*layout_of(stated.minor) == stated);""")
    run(require("c++"), "-std=c++20", "-fsyntax-only", "-I", ROOT, check)


@pytest.fixture(scope="module")
def scenes(python, module_tracer):
    require_modules(python, "numpy")
    result = module_tracer.run(*OFTEN, python, PROGRAMS / "scenes.py",
                               env={"OPENBLAS_NUM_THREADS": "1"})
    assert result.stdout == "done 0 None\n"
    return result


def test_functions_get_their_shares_and_lines(scenes, tracer):
    cpu = by_path(scenes, "cpu_ns")
    for function, milliseconds in {"most": 180, "Shares.some": 90, "größe_字_𠀀": 30}.items():
        # Before 3.11 a function does not know its class.
        found = max(under(cpu, "<module>", "main", name, "spin")
                    for name in (function, function.rpartition(".")[2]))
        assert found / 1e6 == pytest.approx(milliseconds, abs=9)
    in_most = Counter()
    for path, time in cpu.items():
        if "most" in (frame.name for frame in path):
            in_most[tuple((frame.name, frame.line) for frame in path
                          if frame.module == str(PROGRAMS / "scenes.py"))] += time
    assert in_most.most_common(1)[0][0] == (
        ("<module>", line_of("scenes.py", "main")), ("main", line_of("scenes.py", "most()")),
        ("most", line_of("scenes.py", "most")), ("spin", line_of("scenes.py", "spinning")))
    top = tracer.report("hotspots", scenes, "--lines")[0]
    assert (top["function"], top["source_file"], top["source_line"]) == (
        "spin", str(PROGRAMS / "scenes.py"), line_of("scenes.py", "spinning"))


def test_the_interpreter_does_not_show(scenes, python):
    interpreter = re.compile(r"/(lib)?python[\d.]*(\.so[\d.]*)?$")
    for path in by_path(scenes, "samples"):
        if "spin" in (frame.name for frame in path):
            assert [frame for frame in path[1:] if interpreter.search(frame.module or "")] == []


def test_generators_coroutines_children_and_deep_stacks(scenes):
    cpu = by_path(scenes, "cpu_ns")
    for names in [("main", "generator", "spin"), ("awaiting", "coroutine", "spin"),
                  ("in_child", "spin"), ("deep", "deep", "spin")]:
        assert under(cpu, *names) / 1e6 == pytest.approx(40, abs=9), names
    assert under(cpu, "[cut off]", "deep", "deep") >= under(cpu, "deep", "deep", "spin")


def test_native_frames_stay_between_the_python_ones(scenes):
    samples = by_path(scenes, "samples")
    callbacks = [path for path in samples if "called_back" in (frame.name for frame in path)]
    assert callbacks
    for path in callbacks:
        names = [frame.name for frame in path]
        between = path[names.index("main") + 1:names.index("called_back")]
        assert between and all("_multiarray_umath" in frame.module for frame in between), path
    hashing = ("without_the_gil", line_of("scenes.py", "hashing"))
    assert sum(time for path, time in by_path(scenes, "cpu_ns").items()
               if hashing in (frame[:2] for frame in path)
               and "crypto" in (path[-1].module or "")) > 30e6


def test_totals_stay_on_their_paths_when_the_table_of_sites_starts_again(scenes):
    assert [path[-1] for path in by_path(scenes, "calls") if path[-1].module is not None] == []


def test_the_timeline_has_the_functions(scenes):
    scenes.check()
    sys.setrecursionlimit(5000)
    entered = check_unwind_distances(scenes.trace)
    assert (entered["most"], entered["größe_字_𠀀"], entered["in_child"]) == (1, 1, 1)


@pytest.mark.parametrize("options", [(), ("--mode", "profile", "-t", "all,-sample")],
                         ids=["trace", "profile without samples"])
def test_sites_are_lines_of_the_script(python, tracer, options):
    require_modules(python, "numpy")
    script = "script_sites.py"
    result = tracer.run(*options, python, PROGRAMS / script, env={"OPENBLAS_NUM_THREADS": "1"})
    assert sites(result, "write")[site(script, "emit", "emit")] == 1000
    assert sites(result, "fwrite", "bytes_out")[site(script, "through_libraries", "save")] == 8000
    assert sites(result, "malloc", "bytes_out")[
        site(script, "through_libraries", "allocate")] == 40_000_000
    assert sum(sites(result, name, "waits")[site(script, "wait", "wait")]
               for name in ("sem_wait", "sem_clockwait", "sem_timedwait")) == 1
    written = sites(result, "write", "bytes_out")
    assert {place: size for place, size in written.items() if place[1] == "<string>"} == {
        (f"f{number // 2}", "<string>", 2 + number % 3): number for number in range(100, 160)}
    if not options:
        result.check()
        moved = by_path(result, "bytes_out")
        assert under(moved, "one", "emit", "write") == 500
        assert under(moved, "other", "emit", "write") == 50_000


@pytest.fixture
def trace_slow_rank(python, mpi, tracer):
    require_modules(python, "numpy", "mpi4py")
    if mpi.name != "openmpi":
        pytest.skip("Debian's mpi4py is built for its Open MPI")
    return lambda *options: tracer.run(*options, *mpi.launch(2), python, PROGRAMS / "slow_rank.py",
                                       env={"OPENBLAS_NUM_THREADS": "1"})


def test_the_verdict_names_the_slow_rank_s_function(trace_slow_rank, tracer):
    script, result = "slow_rank.py", trace_slow_rank()
    result.check()
    assert sites(result, "MPI_Allreduce") == {site(script, "exchange", "exchange"): 24}
    assert sites(result, "MPI_File_iwrite_at", "bytes_out") == {
        site(script, "store", "store"): 320_000}
    assert under(by_path(result, "calls"), "<module>", "exchange", "MPI_Allreduce") == 24
    verdict = " ".join(tracer.tool("trace-report", result.folder).stdout.split())
    assert f"MPI_Allreduce ({script}:{line_of(script, 'exchange')})" in verdict
    assert f"extra_work ({script}:{line_of(script, 'slow function')})" in verdict
    assert f"The busiest line there is {script}:{line_of(script, 'slow line')}." in verdict


def test_the_verdict_names_that_function_in_profile_mode_too(trace_slow_rank, tracer):
    script, result = "slow_rank.py", trace_slow_rank("--mode", "profile")
    finding, = (row for row in tracer.report("summary", result) if row.get("kind") == "slow_rank")
    named = f"longer in extra_work ({script}:{line_of(script, 'slow function')})."
    # Samples explain at most four times their CPU time, of which the function has 0.72 s.
    assert named in finding["text"] or finding["cost_ns"] > 4 * 0.65e9


def test_a_virtual_environment_in_a_folder_with_an_odd_name(python, tracer):
    folder = tracer.cwd / "Übung 字"
    run(python, "-m", "venv", "--without-pip", folder)
    (folder / "job.py").write_text("import os\ndef job():\n    os.write(1, b'job')\njob()\n")
    result = tracer.run(folder / "bin/python", folder / "job.py")
    assert result.query("SELECT source_file, source_line FROM sites WHERE caller = 'job'") == [
        (str(folder / "job.py"), 3)]


def test_a_library_that_is_loaded_started_twice_and_unloaded(python, build, tracer):
    library = Path(ask(python, "'{LIBDIR}/libpython{LDVERSION}.so.1.0'"
                               ".format(**sysconfig.get_config_vars())"))
    if not library.exists():
        pytest.skip(f"there is no {library}")
    script = ("import os, time\ndef job():\n    end = time.thread_time() + 0.03\n"
              "    while time.thread_time() < end: sum(range(3000))\n"
              "    os.write(1, b'job ')\njob()\n")
    result = tracer.run(*OFTEN, build("programs/embeds_python.c", "-ldl"), library, script,
                        env={"PYTHONHOME": ask(python, "sys.base_prefix")})
    assert result.stdout == "job job end\n"
    assert {caller: calls for (caller, _, _), calls in sites(result, "write").items()} == {
        "job": 2, "main": 1}
    assert under(by_path(result, "cpu_ns"), "main", "run_script", "<module>", "job") > 45e6


def test_samples_and_handlers_land_anywhere(python, tracer):
    result = tracer.run("--sample-rate", 10000, "--mode", "profile", python,
                        PROGRAMS / "turmoil.py", os.environ.get("TEST_TURMOIL_S", 1.5))
    assert result.stdout == "survived\n"
    assert under(by_path(result, "samples"), "dive", "dive") > 0
    files = {file for file, in result.query("SELECT module FROM routines")}
    assert [file for file in files if file and not re.match(r"[/<]|linux-vdso", file)] == []


@pytest.mark.parametrize("flags, called", [
    ((), "a Python before 3.10"),
    (("-DVERSION=0x036300f0",), "a newer Python"),
    (("-DVERSION=0x030e00a3",), "an alpha or beta release of Python"),
    (("-DVERSION=0x030d00f0", "-DEXTRA=_Py_DecRefShared"), "a free-threaded Python"),
    (("-DPYPY", "-DEXTRA=pypy_main_startup"), "PyPy")])
def test_an_interpreter_that_is_not_understood(build, tracer, flags, called):
    program = build("programs/odd_python.c", "-rdynamic", *flags)
    result = tracer.run(shutil.which("sh"), "-c", '"$0" && "$0"', program)
    assert result.stderr.count(f"the program runs {called},") == 1
    assert under(by_path(result, "samples"), "main", "interpret") > 0
