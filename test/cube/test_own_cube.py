"""The profile.cubex of a result, and what score predicts from it."""

import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from cubex import Cube
from harness.commands import require

MIXTURE = "../filter/programs/mixture.c"
MELT = Path("/usr/share/lammps/examples/melt/in.melt")
OWN_TOTALS = """
    SELECT functions.name, sum({}) FROM totals
    JOIN sites ON sites.id = site JOIN functions ON functions.id = function
    JOIN threads ON threads.id = thread JOIN processes ON processes.id = process
    WHERE rank = ? AND NOT (nested AND api = 'malloc') GROUP BY 1 HAVING sum({}) > 0"""


def own_totals(result, column, rank):
    return dict(result.query(OWN_TOTALS.format(column, column), rank))


def predicted_bytes(tracer, result, *options):
    *_, last = (row for row in tracer.report("score", result, *options) if row["type"] == "ALL")
    return last["trace_bytes"]


def trace_bytes(result):
    return sum(file.stat().st_size for pattern in ("traces.*", "traces/*")
               for file in result.folder.glob(pattern))


@pytest.mark.parametrize("options", [[], ["--mode", "profile", "-t", "all,-sample"]], ids=str)
def test_the_cube_has_the_totals(any_mpi, build, tracer, options):
    program = shutil.copy(build(MIXTURE, mpi=any_mpi), tracer.cwd / 'a<b>&"c')
    result = tracer.run(*options, *any_mpi.launch(2), program)
    cube = Cube(result.folder / "profile.cubex")
    for rank in 0, 1:
        def stored(*metrics):
            sums = cube.by_region(*metrics, process=f"MPI Rank {rank}")
            return {name: value for name, value in sums.items() if name != program.name}

        calls = own_totals(result, "calls", rank)
        assert stored("visits") == calls and calls["MPI_Send"] == 20
        assert stored("trace_events") == own_totals(result, "events", rank)
        assert stored("bytes_sent", "bytes_put", "io_bytes_written",
                      "ALLOCATION_SIZE") == own_totals(result, "bytes_out", rank)
        assert stored("bytes_received", "bytes_get", "io_bytes_read",
                      "DEALLOCATION_SIZE") == own_totals(result, "bytes_in", rank)
        assert stored("bytes_put") == {"MPI_Put": 4}
        seconds = stored("time")
        # A sample may fall into libc's own malloc, which is another region of that name.
        sampled = {name for name, in result.query("SELECT name FROM routines")}
        for name, ns in own_totals(result, "total_ns", rank).items():
            if name in sampled:
                assert seconds[name] * 1e9 >= ns - 50, name
            else:
                assert seconds[name] * 1e9 == pytest.approx(ns, rel=1e-6, abs=50), name

        read_back = Counter()
        for row in tracer.report("score", result, "-r", "--ranks", str(rank)):
            read_back[row["region"]] += row["visits"]
        assert {name: read_back[name] for name in calls} == calls

    (path, *others) = {path for path, _, _ in cube.values("visits") if path[-1] == "MPI_Send"}
    assert path[0] == program.name and path[-2] == "exchange" and not others
    assert ("main" in path) == (not options)
    if not options:
        entered = result.trace.calls()
        events = cube.by_region("trace_events")
        assert {name: events[name] for name in entered} == entered


def test_very_many_threads_share_locations(build, tracer):
    result = tracer.run("--mode", "profile", build("programs/crowd.c"))
    cube = Cube(result.folder / "profile.cubex")
    assert len(cube.locations) == 513 and cube.locations[512][1] == "Short threads"
    assert cube.by_region("visits")["sched_yield"] == 600


def test_with_very_many_call_paths_the_lightest_count_for_their_callers(build, tracer):
    result = tracer.run("--mode", "profile", build("programs/crowd.c"))
    (result.folder / "profile.cubex").unlink()
    with closing(sqlite3.connect(result.folder / "profile.sqlite")) as database:
        database.executescript("""
            CREATE TEMP TABLE new AS
                WITH RECURSIVE n(id) AS (VALUES (10000) UNION SELECT id + 1 FROM n WHERE id < 19999)
                SELECT id FROM n;
            INSERT INTO routines (id, name, mangled_name, module)
                SELECT id, 'f' || id, '', '' FROM new;
            INSERT INTO paths (id, routine, inlined) SELECT id, id, 0 FROM new;
            UPDATE path_totals SET samples = 0;
            INSERT INTO path_totals (thread, path, samples, cpu_ns, calls, total_ns, estimated_ns,
                                     bytes_out, bytes_in)
                SELECT 0, id, 1, id, 0, 0, 0, 0, 0 FROM new;
        """)
    nodes = {row["region"]: row for row in tracer.report("cube", result)}
    assert "f19999" in nodes and "f10000" not in nodes and len(nodes) < 8300
    assert sum(row["hits"] for row in nodes.values()) == 10000
    assert nodes["sched_yield"]["visits"] == 600


def test_a_profile_of_score_ps_is_never_removed(tracer):
    result = tracer.run("true")
    tracer.tool("trace-run", "-f", "-o", result.folder, "true")
    cube = result.folder / "profile.cubex"
    cube.write_bytes(cube.read_bytes().replace(b"trace-run", b"somebody\0", 1))
    refusal = tracer.tool("trace-run", "-f", "-o", result.folder, "true", status=125)
    assert "profile.cubex is not part of a result" in refusal.stderr and cube.exists()


def test_a_proposed_filter_saves_what_score_says(build, tracer):
    command = ["--every-call", build("programs/flood.c")]
    profile = tracer.run("--mode", "profile", *command)
    proposal = tracer.tool("trace-report", "score", "-g", "--shorter-than=1ms",
                           profile.folder).stdout
    assert "EXCLUDE write\n" in proposal and "sleep" not in proposal
    (tracer.cwd / "proposed").write_text(proposal)
    full, filtered = (trace_bytes(tracer.run(*options, *command))
                      for options in ([], ["--filter", "proposed"]))
    assert predicted_bytes(tracer, profile) == pytest.approx(full, rel=.15)
    assert max(filtered, predicted_bytes(tracer, profile, "-f", "proposed")) < full / 20


def test_a_profile_of_lammps_predicts_its_trace(any_mpi, tracer):
    if any_mpi.family != "openmpi" or not MELT.exists():
        pytest.skip("needs Debian's lammps and lammps-examples, and its Open MPI")
    command = [*any_mpi.launch(2), require("lmp"), "-in", MELT, "-log", "none"]
    profile = tracer.run("--mode", "profile", *command)
    real = trace_bytes(tracer.run(*command))
    assert predicted_bytes(tracer, profile) == pytest.approx(real, rel=.15)
