"""hotspots, tree, stacks and export --otf2: on paths that are written down, and on real runs."""

import re
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from html_page import score_p
from sketch import MS, pick, sketch

from harness.commands import ROOT, SPINNING, require, run
from harness.tracer import Result

# Each path, with the milliseconds of CPU time and of calls on ranks 0 and 1.
PATHS = {
    "main:9": [(1, 0), (1, 0)],
    "main:5 solve:20": [(10, 0), (30, 0)],
    "main:5 solve:21 kernel:3": [(20, 0), (0, 0)],
    "main:5 solve:22 solve:20": [(8, 0), (0, 0)],
    "main:6 a;b:1 MPI_Wait": [(0, 50), (0, 4)],
    "main:6 a;b:1 MPI_Wait progress:7": [(15, 0), (5, 0)],
}


@pytest.fixture
def profile(tracer):
    result = Result(tracer.new_folder())
    result.folder.mkdir()
    with closing(sqlite3.connect(result.folder / "profile.sqlite")) as database, database:
        def insert(table, **values):
            columns = database.execute(f"PRAGMA table_info({table})").fetchall()
            marks = ",".join("?" * len(columns))
            database.execute(f"INSERT OR IGNORE INTO {table} VALUES ({marks})",
                             [values.get(name, 0 if needed else None)
                              for _, name, _, needed, *_ in columns])

        database.executescript((ROOT / "support/profile_schema.sql").read_text())
        insert("run", mode="profile", apis="mpi,sample")
        insert("functions", id=0, name="MPI_Wait", api="mpi")
        nodes, routines = {(): None}, {}
        for text, times in PATHS.items():
            path = ()
            for frame in text.split():
                parent, path = nodes[path], (*path, frame)
                place = {"id": nodes.setdefault(path, len(nodes) - 1), "parent": parent}
                name, _, line = frame.partition(":")
                if not line:
                    insert("paths", **place, function=0)
                    continue
                routine = routines.setdefault(name, len(routines))
                insert("routines", id=routine, name=name, module="/bin/app", source_file="/a.c",
                       source_line=100 + routine)
                insert("paths", **place, routine=routine, source_file="/a.c",
                       source_line=int(line), inlined=name == "kernel")
            for rank, (cpu, in_calls) in enumerate(times):
                insert("processes", id=rank, rank=rank)
                insert("threads", id=rank, process=rank)
                insert("samplers", thread=rank, timer="perf", period_ns=MS)
                insert("path_totals", thread=rank, path=nodes[path], samples=cpu, cpu_ns=cpu * MS,
                       calls=2 if in_calls else 0, total_ns=in_calls * MS)
    return result


def text_of(tracer, *words, **options):
    return tracer.tool("trace-report", *words, **options).stdout


def test_hotspots_count_recursion_once_and_waiting_where_no_sample_does(tracer, profile):
    rows = tracer.report("hotspots", profile)
    assert pick(rows, "function", "self_ns", "total_ns", "min_self_ns", "max_self_ns", "max_rank"
                ) == [("solve", 48, 68, 18, 30, 1), ("kernel", 20, 20, 0, 20, 0),
                      ("progress", 20, 20, 5, 15, 0), ("main", 2, 125, 1, 1, 0),
                      ("a;b", 0, 55, 0, 0, None), ("MPI_Wait", 0, 55, 0, 0, None)]
    assert [row["function"] for row in rows if row["inlined"]] == ["kernel"]
    assert "Sampled at 1000 Hz by perf_event" in text_of(tracer, "hotspots", profile.folder)
    assert pick(tracer.report("hotspots", profile, "--ranks", "1", "--top", "1"),
                "function", "self_ns") == [("solve", 30)]


def test_hotspots_by_line(tracer, profile):
    rows = tracer.report("hotspots", profile, "--lines")
    assert [row for row in pick(rows, "function", "source_line", "self_ns", "total_ns")
            if row[0] == "solve"] == [("solve", 20, 48, 48), ("solve", 21, 0, 20),
                                      ("solve", 22, 0, 8)]


def test_tree(tracer, profile):
    keys = "depth", "function", "total_ns", "self_ns", "waiting_ns", "calls"
    assert pick(tracer.report("tree", profile), *keys) == [
        (0, "main", 125, 2, 35, None), (1, "solve", 68, 40, 0, None),
        (2, "kernel", 20, 20, 0, None), (2, "solve", 8, 8, 0, None), (1, "a;b", 55, 0, 35, None),
        (2, "MPI_Wait", 55, 0, 35, 4), (3, "progress", 20, 20, 0, None)]
    assert pick(tracer.report("tree", profile, "--bottom-up", "--min", "20"), *keys[:3]) == [
        (0, "solve", 48), (1, "main", 40), (0, "MPI_Wait", 35), (1, "a;b", 35), (2, "main", 35)]
    refusal = tracer.tool("trace-report", "tree", "--min", "few", profile.folder, status=2)
    assert "expected a percentage" in refusal.stderr


def test_folded_stacks(tracer, profile):
    lines = text_of(tracer, "stacks", profile.folder).splitlines()
    assert sorted(lines) == ["main 2000", "main;a:b;MPI_Wait 35000",
                             "main;a:b;MPI_Wait;progress 20000", "main;solve 40000",
                             "main;solve;kernel 20000", "main;solve;solve 8000"]
    assert set(lines) - set(text_of(tracer, "stacks", "--cpu", profile.folder).splitlines()) == {
        "main;a:b;MPI_Wait 35000"}


def test_a_profile_whose_paths_form_a_circle_is_refused(tracer, profile):
    with closing(sqlite3.connect(profile.folder / "profile.sqlite")) as database, database:
        database.execute("UPDATE paths SET parent = 3 WHERE id = 1")
    assert "damaged at call path 1" in tracer.tool("trace-report", "tree", profile.folder,
                                                   status=1).stderr


def test_a_trace_without_samples_has_the_times_of_its_regions(tracer):
    with sketch(tracer, 1) as trace, trace.ranks[0].inside("main", 0, 10) as thread:
        thread.call("f", 1, 4).call("f", 5, 9)
    assert pick(tracer.report("hotspots", trace.result), "function", "self_ns", "total_ns") == [
        ("f", 7, 7), ("main", 3, 10)]
    assert text_of(tracer, "stacks", "--from", "3ms", trace.result.folder) == (
        "main;f 5000\nmain 2000\n")


def exported(tracer, result, *options):
    plain = Result(tracer.new_folder())
    tracer.tool("trace-report", "export", "--otf2", *options, result.folder, "-o", plain.folder)
    return plain


def test_score_ps_samples(tracer):
    result = score_p("sampled")
    assert pick(tracer.report("hotspots", result, "--top", "1"), "function", "samples", "self_ns",
                "min_self_ns", "max_rank") == [("relax", 124, 496, 164, 1)]
    calls = exported(tracer, result).check()["calls"]
    assert (calls["relax"], calls["MPI_Allreduce"]) == (10, 10)


@pytest.mark.parametrize("name", ["jacobi-cuda", "threads-io"])
def test_host_only_leaves_threads_and_their_messages(tracer, name):
    result = score_p(name)
    before, plain = result.check(), exported(tracer, result, "--host-only")
    after = plain.check()
    assert {label for label in plain.trace.names("Location").values()
            if "thread" not in label} == set()
    assert after["events"] < before["events"]
    assert [after[key] for key in ("messages", "threads", "files")] == [
        before[key] for key in ("messages", "threads", "files")]


@pytest.fixture(scope="module")
def waits(any_mpi, build, module_tracer):
    program = build("../unwind/programs/waits.c", "-O2", mpi=any_mpi)
    return module_tracer.run(*any_mpi.launch(2), program, env=SPINNING)


def test_the_trace_and_the_profile_tell_the_same(tracer, waits):
    def times(*options):
        return Counter({row["function"]: row["self_ns"]
                        for row in tracer.report("hotspots", waits, "--ranks", "0", *options)})
    assert times()["compute"] > 0.1e9
    assert times("--from", "0")["compute"] == times()["compute"]
    for options in ([], ["--from", "0"]):
        folded = text_of(tracer, "stacks", *options, waits.folder)
        assert ";main;deeper;reduce;inlined_reduce;MPI_Allreduce" in folded
        assert ";main;patient;exchange;ask;MPI_Sendrecv;" in folded


def test_the_plain_export_has_the_programs_functions_as_regions(tracer, waits):
    plain = exported(tracer, waits)
    before, after = waits.check(), plain.check()
    assert not plain.trace.tables["CallingContext"] and after["samples"] == 0
    assert after["messages"] == before["messages"]
    assert {name: after["calls"][name] for name in before["calls"]} == before["calls"]
    assert (after["calls"]["main"], after["calls"]["patient"]) == (2, 6)
    assert after["calls"]["inlined_reduce"] >= 4000
    # Scalasca wants MPI's records right inside their calls.
    assert {event.region for event in plain.trace.select("MpiRecv")} == {"MPI_Recv", "MPI_Sendrecv"}

    again = ["trace-report", "export", "--otf2", waits.folder, "-o"]
    assert "exists" in tracer.tool(*again, plain.folder, status=1).stderr
    tracer.tool(*again, plain.folder, "-f")
    assert "no earlier export" in tracer.tool(*again, waits.folder, "-f", status=1).stderr


def test_vite_draws_the_programs_functions(tracer, build):
    result = tracer.run(build("../unwind/programs/deep.c", "-O2"), 0, 0.1)
    plain = exported(tracer, result)
    run(require("vite"), plain.anchor, "-e", tracer.cwd / "plain.svg",
        env={"QT_QPA_PLATFORM": "offscreen"})
    run("vite", result.anchor, "-e", tracer.cwd / "sampled.svg",
        env={"QT_QPA_PLATFORM": "offscreen"})
    bars = [len(re.findall("<rect", (tracer.cwd / f"{name}.svg").read_text()))
            for name in ("plain", "sampled")]
    assert bars[0] > bars[1]
