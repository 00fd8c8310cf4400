"""Names and jobs that are far larger than usual."""

import resource
import sqlite3
from contextlib import closing

from harness.tracer import require_plain_build

RANKS = 60_000


def test_a_function_whose_name_takes_a_megabyte(build, tracer):
    result = tracer.run(build("programs/long_name.cpp", "-g0", "-finstrument-functions"))
    [name] = (name for name in result.check()["calls"] if name.startswith("evaluate("))
    assert "..." in name and name.endswith("> >)")
    assert max(map(len, result.totals())) > 1 << 19


def test_the_status_of_a_large_job_with_half_its_ranks_in_a_collective(tracer):
    require_plain_build()
    result = tracer.run("sleep", "0.01")
    with closing(sqlite3.connect(result.folder / "profile.sqlite")) as database:
        database.executescript(f"""
            CREATE TEMP TABLE job AS
                WITH RECURSIVE n(id) AS (VALUES (0) UNION SELECT id + 1 FROM n LIMIT {RANKS})
                SELECT id FROM n;
            DELETE FROM processes; DELETE FROM threads;
            INSERT INTO processes (id, rank, node, pid, parent_pid, program, command, start_ns,
                                   end_ns, ending)
                SELECT id, id, 0, id, 1, 'app', 'app', 0, 1, 'running' FROM job;
            INSERT INTO threads SELECT id, id, id, 'main', '', NULL, 0, 1 FROM job;
            INSERT INTO communicators VALUES (0, 'most', '0-{RANKS - 4},{RANKS - 2},{RANKS - 1}');
            INSERT INTO open_calls SELECT id, 0, 0, 0, 0 FROM job WHERE id < {RANKS // 2};
            INSERT INTO awaited SELECT thread, 'collective', 0, NULL, NULL FROM open_calls;
        """)
    status = tracer.tool("trace-report", "status", result.folder,
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30,) * 2))
    assert "ranks 30000-59996,59998,59999, missing from the collective on most" in status.stdout


def test_short_processes_that_share_a_location_keep_their_own_settings(tracer):
    def loop(program):
        return f"for each in $(seq 200); do env {program}; done; exit 0"

    inner = f"'{tracer.program('trace-run')}' -q -t all,-malloc sh -c '{loop('false')}'"
    result = tracer.run("sh", "-c", f"({loop('true')}); {inner}")
    assert b"short processes" in (result.folder / "traces.def").read_bytes()
    assert result.query("SELECT program, count(*), count(allocations) FROM processes "
                        "WHERE program IN ('true', 'false') GROUP BY 1") == [
        ("false", 200, 0), ("true", 200, 200)]
