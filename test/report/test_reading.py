"""Reading any trace: its events, its totals, parts of it, and damaged files."""

import csv
import io
import os
import random
import resource

import pytest
from sketch import pick, sketch


@pytest.fixture
def result(tracer):
    with sketch(tracer, 2) as trace:
        a, b = trace.ranks
        with a.inside("main", 0, 10):
            a.call("f", 0, 4).send(4, 5, to=1, tag=7, size=100).polls(6, 10, count=1000, inside=2)
        b.recv(1, 6, source=0, tag=7, size=100)
    return trace.result


def test_events_come_in_the_order_of_time(tracer, result):
    rows = tracer.report("trace", result, "--from", "1ms", "--to", "6ms")
    assert pick(rows, "time_ns", "rank", "event", "name", "depth", "peer", "tag", "bytes") == [
        (1, 1, "enter", "MPI_Recv", 0, None, None, None),
        (4, 0, "leave", "f", 1, None, None, None),
        (4, 0, "enter", "MPI_Send", 1, None, None, None),
        (4, 0, "send", None, 2, 1, 7, 100),
        (5, 0, "leave", "MPI_Send", 1, None, None, None)]
    assert pick(tracer.report("trace", result, "--ranks", "1", "--top", "2"), "event") == [
        ("enter",), ("receive",)]


def test_a_long_listing_is_one_document(tracer):
    with sketch(tracer, 1) as trace:
        for time in range(1000):
            trace.ranks[0].call("f", time, time + 1)
    assert len(tracer.report("trace", trace.result)) == 2000
    text = tracer.tool("trace-report", "trace", "--format=csv", trace.result.folder).stdout
    assert [row["event"] for row in csv.DictReader(io.StringIO(text))] == ["enter", "leave"] * 1000


def test_calls_come_from_the_events_where_there_is_no_profile(tracer, result):
    assert pick(tracer.report("calls", result), "name", "calls", "total_ns", "bytes_out") == [
        ("MPI_Recv", 1, 5, 0), ("f", 1, 4, 0), ("main", 1, 3, 0), ("MPI_Test", 1000, 2, 0),
        ("MPI_Send", 1, 1, 100)]


def test_a_window_takes_its_part_of_each_call(tracer, result):
    assert pick(tracer.report("calls", result, "--from=5ms", "--to=7ms"),
                "name", "calls", "total_ns") == [
        ("main", 1, 1.5), ("MPI_Recv", 1, 1), ("MPI_Test", 250, 0.5)]


def test_more_locations_than_descriptors(tracer):
    with sketch(tracer, 40) as trace:
        for number, rank in enumerate(trace.ranks):
            rank.send(number, 50, to=(number + 1) % 40).recv(50, 60, source=(number - 1) % 40)
    arguments = ["trace-report", "trace", trace.result.folder]
    limited = tracer.tool(
        *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24)))
    assert limited.stdout == tracer.tool(*arguments).stdout


PARTS = ["traces.otf2", "traces.def", "traces/1.evt"]


@pytest.mark.parametrize("part", PARTS)
def test_a_cut_off_file_is_named(tracer, result, part):
    size = (result.folder / part).stat().st_size // 2
    os.truncate(result.folder / part, size)
    assert f"{part} is cut off at byte {size}" in tracer.refusal("trace-report", "calls",
                                                                 result.folder)


@pytest.mark.parametrize("part", PARTS[1:])
def test_a_missing_file_is_named(tracer, result, part):
    (result.folder / part).unlink()
    assert f"{part}: No such file" in tracer.refusal("trace-report", "calls", result.folder)


@pytest.mark.parametrize("arguments, status, text", [
    (["--from", "soon"], 2, "such as 1.5, 250ms"),
    (["--from", "2", "--to", "1"], 2, "--to must be later than --from"),
    (["--from", "1"], 1, "which is 10.0 ms long"),
    (["--ranks", "2"], 1, "which has 0 to 1")])
def test_a_selection_that_holds_nothing_is_refused(tracer, result, arguments, status, text):
    assert text in tracer.refusal("trace-report", "trace", result.folder, *arguments, status=status)


@pytest.mark.parametrize("part", PARTS)
def test_damaged_bytes_never_crash_or_hang(tracer, result, part):
    path, chance = result.folder / part, random.Random(part)
    sound = path.read_bytes()
    for _ in range(40):
        damaged = bytearray(sound)
        damaged[chance.randrange(len(sound))] = chance.choice([0, 255, chance.randrange(256)])
        path.write_bytes(damaged)
        finished = tracer.tool("trace-report", result.folder, status=None, limit_s=10)
        assert finished.returncode == 0 or (
            finished.returncode == 1 and str(result.folder) in finished.stderr), str(finished)
