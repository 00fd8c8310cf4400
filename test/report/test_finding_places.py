"""A finding names the place where its time is lost, and a command that runs."""

import shlex

from sketch import pick, sketch


def findings(tracer, result):
    return [row for row in tracer.report("summary", result) if row["section"] == "findings"]


def test_one_call_is_one_place_however_many_paths_lead_to_it(tracer):
    with sketch(tracer, 2) as trace:
        for number, rank in enumerate(trace.ranks):
            for start in range(0, 100, 10):
                with rank.inside(f"solver_{start}", start, start + 10):
                    with rank.inside("norm", start, start + 10):
                        rank.collective("Allreduce", start + (10 if number else 2), start + 10)
    assert findings(tracer, trace.result)[0]["text"].startswith(
        "40% of the run (80.0 ms) is spent waiting in MPI_Allreduce (in norm).")


def test_a_culprit_is_found_where_it_is_waited_for_though_other_places_wait_longer(tracer):
    """Rank 0 is late in six places, and rank 1 in one."""
    with sketch(tracer, 5) as trace:
        for number, rank in enumerate(trace.ranks):
            for step in range(7):
                start, is_last = 100 * step, step == 6
                end = start + (90 if is_last else 100)
                with rank.inside(f"step_{step}", start, end):
                    if number == is_last:
                        rank.call("output" if is_last else "relax", start, end)
                    rank.collective("Barrier", end if number == is_last else start, end)
            rank.call("rest", 690, 690)
    text = {row["ranks"]: row["text"] for row in findings(tracer, trace.result)}
    assert "waiting in MPI_Barrier (in step_6). Rank 1 is the last to arrive in 100%" in text["1"]


def test_totals_alone_find_the_waiting_in_finalize(tracer, any_mpi, build):
    program = build("programs/late_finish.c", mpi=any_mpi)
    result = tracer.run("--mode", "profile", *any_mpi.launch(3), program)
    first = findings(tracer, result)[0]
    assert pick([first], "kind", "ranks", "name") == [("slow_rank", "2", "MPI_Finalize")]
    assert first["cost_percent"] <= 100 * 2 / 3


def test_the_next_command_has_the_same_times(tracer):
    with sketch(tracer, 2) as trace:
        trace.ranks[0].recv(0, 10, source=1)
        trace.ranks[1].call("f", 0, 10).send(10, 10, to=0)
    screen = tracer.tool("trace-report", "--from=10us", "--to=2", trace.result.folder.name).stdout
    command = shlex.split(screen.split("Next: ")[1].splitlines()[0])
    assert command[1:-1] == ["blame", "--from", "0.00001", "--to", "2"]
    assert "9.99 ms" in tracer.tool(*command).stdout


def test_a_single_rank_that_is_late_at_times_is_spoken_of_as_one(tracer):
    with sketch(tracer, 2) as trace:
        first, second = trace.ranks
        first.call("f", 0, 70).collective("Barrier", 70, 70).collective("Barrier", 70, 100)
        second.collective("Barrier", 0, 70).call("g", 70, 100).collective("Barrier", 100, 100)
    assert findings(tracer, trace.result)[1]["text"].endswith(
        "in MPI_Barrier. Rank 1 keeps the others waiting at times, mostly in g.")
