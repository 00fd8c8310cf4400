"""What the summary says of a run whose figures could mislead."""

import pytest
from sketch import MS, add_profile, pick, sketch

NAMES = """
    INSERT INTO functions VALUES (0, 'MPI_Send', 'mpi', ''), (1, 'MPI_Init', 'mpi', ''),
                                 (2, 'usleep', 'osrt', '');
    INSERT INTO sites (id, function, module, address) SELECT id, id, 'app', id FROM functions;
    INSERT INTO routines (id, name, mangled_name, module) VALUES (0, 'work', 'work', 'app');
    INSERT INTO paths (id, parent, routine, function, inlined)
    VALUES (0, NULL, 0, NULL, 0), (1, 0, NULL, 1, 0), (2, 1, 0, NULL, 0);"""
SEND, INIT, SLEEP = range(3)
WORK, UNDER_INIT = 0, 2


def call(rank, site, time):
    return (f"INSERT INTO totals VALUES ({rank}, {site}, NULL, 0, 1, 1, {time * MS}, 0, 0, "
            f"{8 if site == SEND else 0}, 0, 0, 0, 1);")


def sampled(rank, time, path=WORK):
    return (f"INSERT OR IGNORE INTO samplers VALUES ({rank}, 'posix', {MS});"
            f"INSERT INTO path_totals VALUES ({rank}, {path}, 1, {time * MS}, 0, 0, 0, 0, 0);")


def screen(tracer, result, *options):
    return " ".join(tracer.tool("trace-report", *options, result.folder).stdout.split())


def exchange(tracer, cpu_times, apis="all", in_mpi=400):
    """After 200 ms in MPI_Init and 400 asleep, each rank spends 500 in its code and in MPI."""
    with sketch(tracer, 2) as trace:
        for rank in trace.ranks:
            rank.call("MPI_Init", 0, 200).call("usleep", 200, 600)
            rank.call("work", 600, 1100 - in_mpi).collective("Allreduce", 1100 - in_mpi, 1100)
    add_profile(trace.result, 2, 1100, NAMES + "".join(
        call(rank, INIT, 200) + call(rank, SLEEP, 400) + call(rank, SEND, in_mpi)
        + sampled(rank, time) + sampled(rank, 200, UNDER_INIT)
        for rank, time in enumerate(cpu_times)), apis)
    return trace.result


def test_shared_processors_are_not_taken_for_a_slow_network(tracer):
    result = exchange(tracer, (200, 300))
    text = screen(tracer, result)
    assert "Ranks 0,1 had a processor for only 50% of their time in computation and MPI." in text
    assert "probably waiting for a processor" in text and "communication itself" not in text
    run, *_, finding = tracer.report("summary", result)
    assert run["ranks_sharing_processors"] == "0,1"
    assert pick([finding], "kind", "cost_ns") == [("communication", 800)]
    assert "only 50% of their time in computation and MPI, over the whole run." in screen(
        tracer, result, "--from=700ms")


@pytest.mark.parametrize("cpu_times, apis, sharing", [
    ((480, 480), "all", ""), ((480, 300), "all", "1"), ((200, 300), "mpi,sample", "")])
def test_only_a_rank_that_was_awake_can_lack_a_processor(tracer, cpu_times, apis, sharing):
    run, *_, finding = tracer.report("summary", exchange(tracer, cpu_times, apis))
    assert run["ranks_sharing_processors"] == sharing
    assert "communication itself" in finding["text"]


def test_shared_processors_are_no_finding(tracer):
    text = screen(tracer, exchange(tracer, (250, 250), in_mpi=1))
    assert "had a processor for only 50%" in text and "looks healthy" in text


@pytest.fixture
def half_traced(tracer):
    """Rank 0 waits for 80 ms of 100 for rank 1, which has no events."""
    with sketch(tracer, 2) as trace:
        trace.ranks[0].call("work", 0, 20).send(20, 100, to=1)
    return trace.result


def test_ranks_without_events_are_judged_by_their_totals(tracer, half_traced):
    add_profile(half_traced, 2, 100, NAMES + call(0, SEND, 80))
    text = screen(tracer, half_traced)
    assert "2 ranks on 1 node" in text and "events of rank 0, and none of rank 1" in text
    assert "parallel 60% = load balance 60% x communication 100%" in text
    run, *_, finding = tracer.report("summary", half_traced)
    assert (run["mpi_ranks"], run["ranks_without_events"]) == (2, "1")
    assert pick([finding], "kind", "ranks", "cost_ns") == [("slow_rank", "1", 80)]
    assert pick(tracer.report("ranks", half_traced), "rank", "mpi_ns") == [(0, 80), (1, 0)]
    assert "2 ranks on 1 node" in screen(tracer, half_traced, "--from=0")


def test_the_events_of_some_ranks_bear_no_verdict_on_all(tracer, half_traced):
    text = screen(tracer, half_traced)
    assert "2 ranks on 1 node" in text and "may be waiting for other ranks" in text
    assert "No network" not in text and "balance" not in text
    assert pick(tracer.report("efficiency", half_traced), "name", "value") == [("parallel", 0.2)]
    assert tracer.report("summary", half_traced, "--to=20ms")[0]["healthy"] is None
    assert "healthy" not in screen(tracer, half_traced, "--to=20ms")
    for report in ["waits", "critical_path", "matrix"]:
        assert "no events of rank 1" in tracer.tool("trace-report", report,
                                                    half_traced.folder).stderr


def test_ranks_without_events_do_not_make_culprits_of_the_others(tracer):
    with sketch(tracer, 8) as trace:
        pair = trace.comm([0, 1])
        for number, rank in enumerate(trace.ranks[:2]):
            for step in range(2):
                start, end = 10 * step, 10 * step + 10
                rank.call("work", start, end if number == step else start)
                rank.collective("Barrier", end if number == step else start, end, comm=pair)
    kinds = [row["kind"] for row in tracer.report("summary", trace.result) if "kind" in row]
    assert "slow_rank" not in kinds and "serialisation" not in kinds and kinds
