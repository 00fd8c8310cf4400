"""Regions and instrumented functions in profile.cubex, and so in score."""

import pytest
from cubex import Cube

VISITS = {"main": 1, "phase": 1, "tiny": 20000, "rest": 1}


@pytest.fixture(params=["all", "all,-sample"])
def result(request, build, tracer):
    return tracer.run("-t", request.param, build("programs/phases.c", "-finstrument-functions"))


def test_they_have_their_visits_and_time(result):
    cube = Cube(result.folder / "profile.cubex")
    for metric in "visits", "trace_events":
        assert {name: cube.by_region(metric)[name] for name in VISITS} == VISITS
    assert cube.by_region("region_time") == pytest.approx(
        {name: result.totals("total_ns")[name] / 1e9 for name in VISITS})


def test_the_time_within_them_counts_once(result):
    times = {path: value for path, _, value in Cube(result.folder / "profile.cubex").values("time")}
    slept = result.totals("total_ns")["usleep"] / 1e9
    [path] = (path for path in times if path[-2:] == ("rest", "usleep"))
    assert times[path] == pytest.approx(slept) and times.get(path[:-1], 0) >= slept * .999
    assert not any(path[-1] == "phase" for path in times)


def test_score_finds_the_function_that_floods_the_trace(result, tracer):
    [row] = (row for row in tracer.report("score", result, "-r") if row["region"] == "tiny")
    assert row["visits"] == 20000
    proposal = tracer.tool("trace-report", "score", "-g", "--shorter-than=1ms", result.folder)
    assert "EXCLUDE tiny\n" in proposal.stdout


def test_a_long_region_is_not_proposed(result, tracer):
    """By its whole time: `time` has only the samples and calls within it."""
    def proposed(limit):
        return tracer.tool("trace-report", "score", "-g", "--shorter-than", limit,
                           result.folder).stdout
    visit_ns = result.totals("total_ns")["tiny"] // VISITS["tiny"]
    assert "EXCLUDE tiny\n" in proposed(f"{2 * visit_ns}ns")
    assert "EXCLUDE tiny\n" not in proposed(f"{visit_ns // 2}ns")
