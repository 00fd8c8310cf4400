"""The reports, on the hand-made profile of profile.sql."""

import csv
import io
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from harness.commands import ROOT
from harness.tracer import Result


def change(result, sql):
    with closing(sqlite3.connect(result.folder / "profile.sqlite")) as database:
        database.executescript(f"PRAGMA synchronous = OFF; {sql}")


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


@pytest.fixture
def result(tracer):
    made = Result(tracer.cwd / "result")
    made.folder.mkdir()
    change(made, (ROOT / "support/profile_schema.sql").read_text()
           + Path(__file__).with_name("profile.sql").read_text())
    return made


def test_calls_are_the_programs_own(tracer, result):
    assert pick(tracer.report("calls", result), "name", "time_percent", "total_ns", "calls",
                "average_ns", "min_ns", "max_ns", "estimated") == [
        ("MPI_Send", 50, 5000, 4, 1250, 500, 2000, False),
        ("MPI_File_write", 20, 2000, 1, 2000, 2000, 2000, False),
        ("pthread_mutex_lock", 15, 1500, 17, 1500 / 17, 10, 700, False),
        ("malloc", 10, 1000, 101, 1000 / 101, 5, 20, True),
        ("read", 5, 500, 2, 250, 500, 500, True)]


def test_the_table_of_calls(tracer, result):
    assert tracer.tool("trace-report", "calls", "--top=4", "result/traces.otf2").stdout == """\
  Time     Total  Calls  Average      Min      Max  Name
 50.0%   5.00 us      4  1.25 us   500 ns  2.00 us  MPI_Send
 20.0%   2.00 us      1  2.00 us  2.00 us  2.00 us  MPI_File_write
 15.0%   1.50 us     17    88 ns    10 ns   700 ns  pthread_mutex_lock
~10.0%  ~1.00 us    101   ~10 ns    ~5 ns   ~20 ns  malloc
1 more row; --top 0 shows all. ~ marks times estimated from a sample of the calls.
"""


def test_regions_have_their_shares_in_a_column_of_their_own(tracer, result):
    change(result, "UPDATE functions SET name = 'solve', api = 'regions' WHERE id = 3")
    assert pick(tracer.report("calls", result, "--top=2"), "name", "time_percent") == [
        ("MPI_Send", 62.5), ("solve", 100)]
    lines = tracer.tool("trace-report", "calls", "--top=2", "result").stdout.splitlines()
    assert [line[:20] for line in lines[:3]] == [
        "Of calls  Of regions", "   62.5%           -", "       -      100.0%"]
    assert "include the calls that they make" in lines[-1]


def test_calls_by_site(tracer, result):
    assert pick(tracer.report("calls", result, "--sites", "--top=3"),
                "name", "site", "calls", "source_line") == [
        ("MPI_Send", "halo (halo.c:12)", 3, 12), ("MPI_File_write", "dump (app+0x40)", 1, None),
        ("MPI_Send", "app+0xff", 1, None)]


def test_shares_are_of_the_chosen_ranks(tracer, result):
    assert pick(tracer.report("calls", result, "--ranks", "1-9"),
                "name", "time_percent", "min_ns") == [
        ("MPI_Send", 200000 / 2200, 500), ("pthread_mutex_lock", 20000 / 2200, 20),
        ("malloc", 0, None)]


def test_bytes_under_mpi_io_count_once(tracer, result):
    assert pick(tracer.report("files", result), "path", "bytes_read", "bytes_written", "total_ns",
                "bytes_per_s", "processes") == [
        ("/data/out.dat", 904, 4096, 2500, 2e9, 2),
        ('/data/a,"b"\n\033\ufffd', 7, 0, 0, None, 1)]


def test_an_odd_path_stays_text(tracer, result):
    assert r'/data/a,"b"\n\x1b\xff' in tracer.tool("trace-report", "files", "result").stdout
    text = tracer.tool("trace-report", "files", "result", "--format", "csv").stdout
    assert pick(csv.DictReader(io.StringIO(text)), "path", "bytes_read")[1] == \
        ('/data/a,"b"\n\033\ufffd', "7")


def test_memory_counts_what_was_allocated_inside_other_calls(tracer, result):
    rows = tracer.report("memory", result)
    assert [row["section"] for row in rows] == ["processes"] * 2 + ["sites"] * 2 + ["unfreed"]
    assert pick(rows[:2], "rank", "peak_heap_bytes") == [(1, 4096), (0, 2048)]
    assert pick(rows[2:4], "name", "allocated_bytes", "calls") == [("calloc", 8000, 2),
                                                                   ("malloc", 7400, 101)]
    assert pick(rows[4:], "site", "unfreed_bytes", "unfreed_blocks", "estimated") == [
        ("grow (list.c:7)", 192, 3, True)]
    assert pick(tracer.report("memory", result, "--ranks", "1")[-1:],
                "unfreed_bytes", "estimated") == [(64, False)]


def test_locks_that_were_never_contended_are_left_out(tracer, result):
    assert pick(tracer.report("locks", result), "site", "wait_ns", "waits", "calls",
                "contended_percent", "average_wait_ns", "waiting_threads") == [
        ("push (queue.c:3)", 1200, 3, 12, 25, 400, 1)]
    assert tracer.report("locks", result, "--ranks", "1") == []


@pytest.mark.parametrize("report, api, status", [("memory", "malloc", 1), ("locks", "pthread", 1),
                                                 ("files", "io", 0)])
def test_a_report_names_the_option_that_the_run_lacked(tracer, result, report, api, status):
    change(result, "UPDATE run SET apis = 'mpi'")
    assert f"-t {api}" in tracer.tool("trace-report", report, "result", status=status).stderr


def test_notes_go_to_standard_error(tracer, result):
    change(result, "INSERT INTO notes VALUES ('rank 3 is missing')")
    finished = tracer.tool("trace-report", "result", "--format", "json")
    assert finished.stderr == "trace-report: note: rank 3 is missing\n"
    assert "missing" not in finished.stdout


def test_every_key_is_documented(tracer, result):
    page = (ROOT / "docs/reports.md").read_text()
    keys = {key for report in ("calls", "files", "memory", "locks")
            for row in tracer.report(report, result) for key in row}
    assert [key for key in keys if f"`{key}`" not in page] == []


def assert_refused(tracer, arguments, status, text):
    assert text in tracer.refusal("trace-report", *arguments, status=status)


@pytest.mark.parametrize("arguments, status, text", [
    ([], 2, "no result to read"),
    (["locks"], 2, "trace-report locks DIR"),
    (["memroy", "result"], 2, "did you mean memory?"),
    (["--fromat", "csv", "result"], 2, "did you mean --format?"),
    (["--format", "jsn", "result"], 2, "did you mean json?"),
    (["result", "--top"], 2, "--top needs a value"),
    (["--top", "-1", "result"], 2, "a number of rows"),
    (["--ranks", "1-", "result"], 2, "such as 0,4-7"),
    (["files", "--sites", "result"], 2, "does not take --sites"),
    (["calls", "result", "result"], 2, "too many"),
    (["--ranks", "2", "result"], 1, "which has 0 to 1"),
    (["missing"], 1, "does not exist"),
    (["."], 1, "holds no result"),
])
def test_bad_usage_is_refused_in_one_line(tracer, result, arguments, status, text):
    assert_refused(tracer, arguments, status, text)


@pytest.mark.parametrize("sql, text", [("PRAGMA user_version = 2", "upgrade trace-run"),
                                       ("PRAGMA application_id = 0", "is not a profile"),
                                       ("DROP TABLE totals", "profile.sqlite: no such table")])
def test_a_profile_that_cannot_be_read_is_refused(tracer, result, sql, text):
    change(result, sql)
    assert_refused(tracer, ["result"], 1, text)


def test_a_cut_off_profile_is_refused(tracer, result):
    os.truncate(result.folder / "profile.sqlite", 5000)
    assert_refused(tracer, ["result"], 1, "profile.sqlite")


def test_what_is_not_a_merged_result_is_named_for_what_it_is(tracer):
    (tracer.cwd / "a b/journal").mkdir(parents=True)
    assert_refused(tracer, ["a b"], 1, "trace-merge 'a b'")
    (tracer.cwd / "traces.otf2").write_text("another tool's")
    assert_refused(tracer, ["traces.otf2"], 1, "is not an OTF2 trace")


def test_a_full_standard_output_is_a_failure(tracer, result):
    with open("/dev/full", "w") as full:
        ended = subprocess.run([tracer.program("trace-report"), result.folder], stdout=full,
                               stderr=subprocess.PIPE, text=True)
    assert ended.returncode == 1 and "No space left" in ended.stderr


def test_gpu_work_is_in_the_cube_profile_and_the_score(tracer, result):
    change(result, """
        INSERT INTO gpus (id, host, number) VALUES (0, 'n0', 0), (1, 'n0', 1);
        INSERT INTO gpu_totals VALUES (0, 0, 'kernel', 'spin()', 3, 600, 100, 300, 0),
            (0, 1, 'kernel', 'spin()', 1, 50, 50, 50, 0),
            (1, 1, 'communication', 'ncclKernel()', 2, 80, 30, 50, 0),
            (0, 0, 'copy', '[CUDA memcpy HtoD]', 2, 40, 10, 30, 4096),
            (0, NULL, 'push_pop', 'phase', 1, 900, 900, 900, 0)""")
    rows = [row for row in tracer.report("cube", result, "--locations")
            if row["thread"].startswith("CUDA[") and row["visits"]]
    assert sorted(pick(rows, "region", "thread", "visits", "time_ns", "gpu_bytes")) == [
        ("[CUDA memcpy HtoD]", "CUDA[0]", 2, 40, 4096), ("ncclKernel()", "CUDA[1]", 2, 80, 0),
        ("spin()", "CUDA[0]", 3, 600, 0), ("spin()", "CUDA[1]", 1, 50, 0)]
    cuda, = (row for row in tracer.report("score", result) if row.get("type") == "CUDA")
    assert (cuda["visits"], cuda["time_ns"]) == (8, 770)
