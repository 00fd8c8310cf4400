"""Regions and counters that a program marks, and -finstrument-functions."""

import struct
import sys
from pathlib import Path

import pytest

from harness.commands import ROOT, run
from harness.sources import line_ending_in

PROGRAMS = Path(__file__).with_name("programs")
API = ROOT / "api"


def outline(result, *names):
    return [("+" if event.record == "Enter" else "-") + event.region
            for event in result.trace.select("Enter", "Leave") if event.region in names]


def counter_values(result, name):
    members = result.trace.names("MetricMember")
    return [struct.unpack("d", struct.pack("Q", event.metricValues[0]))[0]
            for event in result.trace.select("Metric") if members[event.metric] == name]


@pytest.fixture(scope="module")
def marked(build):
    return build("programs/marked.cpp", f"-I{API}", "-Wall", "-Wextra", "-Werror")


@pytest.mark.parametrize("source, flags", [
    ("marked.c", ("-std=c89", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O0")),
    ("marked.c", ("-O2", "-no-pie", "-fno-pie")),
    ("marked.f90", ("-O0", "-std=f2003", "-Wall", "-Werror")),
    ("marked.f90", ("-O2",)),
    ("marked.py", ()),
])
def test_each_language(build, tracer, source, flags):
    command = ([sys.executable, "-B", PROGRAMS / source] if source.endswith(".py")
               else [build(f"programs/{source}", f"-I{API}", *flags)])
    assert run(*command, env={"PYTHONPATH": str(API)}).stderr == ""
    result = tracer.run(*command, env={"PYTHONPATH": str(API)})
    result.check()
    assert outline(result, "outer", "inner") == ["+outer", "+inner", "-inner", "-outer"]
    assert counter_values(result, "level") == [2]
    assert [event.measurementMode for event in result.trace.select("MeasurementOnOff")] == [
        "OFF", "ON"]
    if source.endswith(".py"):
        return
    (site,) = [row for row in tracer.report("calls", result, "--sites") if row["name"] == "inner"]
    assert (Path(site["source_file"]).name, site["source_line"]) == (
        source, line_ending_in(PROGRAMS / source, "the place"))


@pytest.mark.parametrize("options", [(), ("-t", "all,-sample")])
def test_regions_hold_the_calls_and_samples_within_them(marked, tracer, options):
    result = tracer.run(*options, marked, "steps")
    calls = result.check()["calls"]
    assert (calls["all <steps>"], calls["write"], calls["on a thread"]) == (1, 3, 1)
    assert outline(result, "write", "usleep") == ["+write", "+usleep", "-usleep", "-write"] * 3
    assert counter_values(result, "residual") == [0.5, 0.25, 0.5 / 3]
    assert "the region" not in result.stderr
    row = next(row for row in tracer.report("calls", result) if row["api"] == "regions"
               and row["name"] == "write")
    assert row["calls"] == 3 and row["total_ns"] > 90e6
    if not options:
        sample = next(event for event in result.trace.select("Sample") if "spin" in event.region)
        assert [name.split("::")[-1] for name in result.trace.path_of(sample.context)[-5:]] == [
            "main", "steps()", "all <steps>", "write", "spin(double)"]
        assert "spin" in tracer.report("hotspots", result)[0]["function"]


def test_a_profile_and_a_filter_keep_the_totals(marked, tracer):
    (tracer.cwd / "filter").write_text(
        "SCOREP_REGION_NAMES_BEGIN\nEXCLUDE all*\nSCOREP_REGION_NAMES_END\n")
    filtered = tracer.run("--filter", "filter", marked, "steps")
    assert "all <steps>" not in filtered.check()["calls"]
    assert outline(filtered, "write") == ["+write", "-write"] * 3
    for result in (filtered, tracer.run("--mode", "profile", marked, "steps")):
        assert result.totals()["all <steps>"] == 1
    assert "on a thread" not in tracer.run("-t", "all,-regions", marked, "steps").totals()


def test_deep_regions(marked, tracer):
    assert tracer.run(marked, "deep", "300").check()["calls"]["level"] == 300
    assert tracer.run("--mode", "profile", marked, "deep", "66000").totals()["level"] == 65536


def test_many_names_from_one_buffer(marked, tracer):
    result = tracer.run("--mode", "profile", marked, "names", "100002")
    totals = result.totals()
    assert (totals["name 0"], totals["name 99999"], totals["(other names)"]) == (1, 1, 3)
    assert "more than 100,000 names" in result.stderr and "without having" not in result.stderr
    assert tracer.run(marked, "names", "1").check()["calls"]["x" * 1024] == 1


def test_mistakes_give_a_sound_trace_and_warnings(marked, tracer):
    result = tracer.run(marked, "mistakes")
    result.check()
    assert outline(result, "first", "second", "never ended") == [
        "+first", "+second", "-second", "-first", "+second", "-second", "+never ended",
        "-never ended"]
    assert [result.totals()[name] for name in ("first", "second", "never ended")] == [1, 1, 1]
    for warning in ('"never begun" was ended without having begun', '"first" ended while one',
                    '"never ended" was never ended'):
        assert result.stderr.count(warning) == 1


def test_a_region_that_crosses_a_call_ends_with_it(marked, tracer):
    result = tracer.run(marked, "handler")
    result.check()
    assert outline(result, "sleep", "from a handler") == [
        "+sleep", "+from a handler", "-from a handler", "-sleep"]


def test_a_region_around_a_fork_counts_for_the_parent(marked, tracer):
    result = tracer.run(marked, "forks")
    assert result.check()["calls"]["both"] == 1 == result.totals()["both"]
    assert "the region" not in result.stderr


def test_a_killed_program_keeps_its_open_region(marked, tracer):
    result = tracer.run(marked, "killed", status=None)
    assert result.check(partial=True)["calls"]["doomed"] == 1 == result.totals()["doomed"]


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def instrumented(request, build):
    return build("programs/instrumented.cpp", "-finstrument-functions", request.param)


FIBONACCI = "solver::fibonacci(int)"
FUNCTION_CALLS = {"main": 1, FIBONACCI: 177, "tiny(int)": 89, "survives()": 1, "throws()": 1,
                  "jumps()": 3, "works()": 1, "exits()": 1}


@pytest.mark.parametrize("options", [(), ("-t", "all,-sample")])
def test_instrumented_functions_are_exact_events(instrumented, tracer, options):
    result = tracer.run(*options, instrumented)
    assert result.stdout == "144\n"
    calls, totals = result.check()["calls"], result.totals()
    assert {name: (calls[name], totals[name]) for name in FUNCTION_CALLS} == {
        name: (count, count) for name, count in FUNCTION_CALLS.items()}
    assert outline(result, "survives()", "throws()", "jumps()", "works()") == [
        "+survives()", "+throws()", "-throws()", *["+jumps()", "-jumps()"] * 3, "-survives()",
        "+works()", "-works()"]
    times, longest = result.totals("total_ns"), result.totals("max_ns")
    assert times[FIBONACCI] == longest[FIBONACCI] < times["main"]
    if not options:
        sample = result.trace.select("Sample", region="uninstrumented()")[0]
        assert result.trace.path_of(sample.context) == ("main", "works()", "uninstrumented()")
        (sleep,) = result.trace.select("Enter", region="usleep")
        assert result.trace.path_of(sleep.context) == ("main", "works()", "usleep")


def test_a_filter_sees_the_names_of_instrumented_functions(instrumented, tracer):
    (tracer.cwd / "filter").write_text(
        "SCOREP_REGION_NAMES_BEGIN\nEXCLUDE solver::*\nEXCLUDE MANGLED _Z5jumpsv\n"
        "SCOREP_REGION_NAMES_END\n")
    result = tracer.run("--filter", "filter", instrumented)
    calls = result.check()["calls"]
    assert set(FUNCTION_CALLS) - set(calls) == {FIBONACCI, "jumps()"}
    assert result.totals()[FIBONACCI] == 177
    assert "rules for files" not in result.stderr


def test_rules_for_files_are_said_not_to_apply_to_instrumented_functions(instrumented, tracer):
    (tracer.cwd / "filter").write_text("SCOREP_FILE_NAMES_BEGIN EXCLUDE * SCOREP_FILE_NAMES_END\n")
    assert "rules for files do not apply" in tracer.run("--filter", "filter", instrumented).stderr


def test_a_decorator_holds_the_body_of_a_generator_or_coroutine(tracer):
    result = tracer.run(sys.executable, "-B", PROGRAMS / "decorated.py",
                        env={"PYTHONPATH": str(API)})
    assert result.stdout == "sent awaited coroutine\n"
    assert outline(result, "generator", "coroutine", "body") == [
        "+generator", "+body", "-body", "-generator", "+coroutine", "+body", "-body", "-coroutine"]
