"""Waits, blame, the critical path and the efficiencies, on traces that are worked out by hand."""

import random
from collections import Counter

import pytest
from sketch import MS, otf2, pick, sketch

from harness.commands import ROOT


def waits(tracer, trace, *options):
    return sorted(pick(tracer.report("waits", trace.result, *options), "kind", "rank", "wait_ns"))


def blame(tracer, trace, *options):
    return pick(tracer.report("blame", trace.result, *options),
                "rank", "name", "caused_ns", "direct_ns", "indirect_ns")


def efficiencies(tracer, trace):
    return {row["name"]: row["value"] for row in tracer.report("efficiency", trace.result)}


POINT_TO_POINT = {
    "late sender": (lambda a, b: (a.send(5, 6, to=1), b.recv(2, 7, source=0)),
                    [("late_sender", 1, 3)]),
    "late sender in a wait": (
        lambda a, b: (a.isend(5, 1, request=1).wait(9, 9, sent=[1]),
                      b.irecv(0, request=1).wait(2, 7, received={1: 0})), [("late_sender", 1, 3)]),
    "late receiver": (lambda a, b: (a.send(1, 6, to=1),
                                    b.irecv(4, request=1).wait(8, 9, received={1: 0})),
                      [("late_receiver", 0, 3)]),
    "late receiver in a wait": (lambda a, b: (a.isend(0, 1, request=1).wait(1, 6, sent=[1]),
                                              b.recv(4, 7, source=0)), [("late_receiver", 0, 3)]),
    "the sender has left": (lambda a, b: (a.send(1, 3, to=1), b.recv(4, 5, source=0)), []),
    "a test is never charged": (
        lambda a, b: (a.send(5, 6, to=1),
                      b.irecv(0, request=1).wait(2, 7, received={1: 0}, name="MPI_Test")), []),
    "a probe waits for the receive": (
        lambda a, b: (a.send(5, 6, to=1), b.call("MPI_Probe", 1, 6).recv(6, 7, source=0)),
        [("late_sender", 1, 4)]),
    "sendrecv": (lambda a, b: (a.sendrecv(1, 6, to=1, source=1), b.sendrecv(5, 6, to=0, source=0)),
                 [("late_sender", 0, 4)]),
    "tags keep messages apart": (
        lambda a, b: (a.send(1, 1, to=1, tag=1).send(6, 6, to=1, tag=2),
                      b.recv(2, 7, source=0, tag=2).recv(7, 8, source=0, tag=1)),
        [("late_sender", 1, 4)]),
    "receives pair in the order of posting": (
        lambda a, b: (a.send(1, 1, to=1).send(6, 6, to=1),
                      b.irecv(0, request=1).recv(2, 7, source=0).wait(7, 8, received={1: 0})),
        [("late_sender", 1, 4)]),
    "a cancelled send pairs with nothing": (
        lambda a, b: (a.isend(0, 1, request=1).wait(1, 1, cancelled=[1]).send(6, 6, to=1),
                      b.recv(2, 7, source=0)), [("late_sender", 1, 4)]),
    "a wait ends with its call, whatever the clocks say": (
        lambda a, b: (a.send(9, 9, to=1), b.recv(2, 7, source=0)), [("late_sender", 1, 5)]),
}


@pytest.mark.parametrize("case", POINT_TO_POINT)
def test_point_to_point(tracer, case):
    write, expected = POINT_TO_POINT[case]
    with sketch(tracer, 2) as trace:
        write(*trace.ranks)
    assert waits(tracer, trace) == expected


def test_waitall_waits_once_and_a_late_sender_hides_a_late_receiver(tracer):
    with sketch(tracer, 4) as trace:
        a, b, c, d = trace.ranks
        a.irecv(0, request=1).irecv(0, request=2).isend(0, 3, request=3)
        a.wait(2, 10, received={1: 1, 2: 2}, sent=[3])
        b.send(5, 5, to=0), c.send(8, 8, to=0), d.recv(9, 10, source=0)
    assert pick(tracer.report("waits", trace.result), "kind", "rank", "wait_ns", "waited_for") == [
        ("late_sender", 0, 6, 2)]


@pytest.mark.parametrize("name, enters, options, kind, expected", [
    ("Barrier", [1, 4, 6], {}, "wait_at_barrier", {0: 5, 1: 2}),
    *((name, [2, 3, 7], {}, "wait_at_nxn", {0: 5, 1: 4})
      for name in ("Allreduce", "Allgatherv", "Alltoall", "Reduce_scatter_block")),
    *((name, [1, 3, 6], {"root": 0}, "early_reduce", {0: 5}) for name in ("Reduce", "Gatherv")),
    *((name, [5, 2, 7], {"root": 0}, "late_broadcast", {1: 3}) for name in ("Bcast", "Scatter")),
    ("Alltoallv", [2, 3, 7], {}, "", {}),
    ("Allreduce", [2, 3, 7], {"size": 0}, "", {}),
])
def test_collective(tracer, name, enters, options, kind, expected):
    with sketch(tracer, 3) as trace:
        for rank, enter in zip(trace.ranks, enters):
            rank.collective(name, enter, 8, **options)
    assert waits(tracer, trace) == [(kind, rank, time) for rank, time in expected.items()]


def test_ranks_are_those_of_the_communicator(tracer):
    with sketch(tracer, 3) as trace:
        a, b, c = trace.ranks
        part = trace.comm([2, 1])
        a.call("f", 0, 9)
        b.collective("Bcast", 0, 5, root=0, comm=part).send(8, 8, to=0, comm=part)
        c.collective("Bcast", 4, 5, root=0, comm=part).recv(5, 9, source=1, comm=part)
    assert waits(tracer, trace) == [("late_broadcast", 1, 4), ("late_sender", 2, 3)]
    assert pick(tracer.report("matrix", trace.result), "from", "to", "messages", "bytes") == [
        (1, 2, 1, 8)]


def chain(tracer, order):
    """A runs f for 5, B and C for 2. B passes A's message on at once, and C then runs g for 1."""
    with sketch(tracer, 3) as trace:
        a, b, c = (trace.ranks[rank] for rank in order)
        a.call("f", 0, 5).send(5, 5, to=order[1]).call("MPI_Finalize", 5, 6)
        b.call("f", 0, 2).recv(2, 5, source=order[0]).send(5, 5, to=order[2])
        b.call("MPI_Finalize", 5, 6)
        c.call("f", 0, 2).recv(2, 5, source=order[1]).call("g", 5, 6).call("MPI_Finalize", 6, 6)
    return trace


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)], ids=str)
def test_a_chain_is_blamed_on_its_first_rank(tracer, order):
    trace = chain(tracer, order)
    assert waits(tracer, trace) == sorted(("late_sender", rank, 3) for rank in order[1:])
    assert blame(tracer, trace) == [(order[0], "f", 6, 3, 3)]
    assert pick(tracer.report("critical_path", trace.result), "name", "rank", "path_ns",
                "imbalance_ns") == [("f", order[0], 5, 2), ("g", order[2], 1, 0.666667)]


def test_a_selection_counts_its_part_of_each_wait(tracer):
    trace = chain(tracer, (0, 1, 2))
    assert waits(tracer, trace, "--from=3ms", "--to=4ms", "--ranks=2") == [("late_sender", 2, 1)]
    assert blame(tracer, trace, "--from=4ms") == [(0, "f", 2, 1, 1)]
    assert pick(tracer.report("critical_path", trace.result, "--from=3ms"), "name", "path_ns") == [
        ("f", 2), ("g", 1)]


def test_a_late_rank_that_waited_shares_the_blame(tracer):
    with sketch(tracer, 3) as trace:
        a, b, c = trace.ranks
        a.call("f", 0, 4).send(4, 4, to=1)
        b.call("f", 0, 1).recv(1, 4, source=0).call("g", 4, 5).send(5, 5, to=2)
        c.call("f", 0, 1).recv(1, 5, source=1)
    # C waits 4, for B's delay of 1 and B's wait of 3.
    assert blame(tracer, trace) == [(0, "f", 6, 3, 3), (1, "g", 1, 1, 0)]


def test_delays_count_from_the_last_synchronisation(tracer):
    with sketch(tracer, 2) as trace:
        a, b = trace.ranks
        a.call("f", 0, 6).collective("Barrier", 6, 7).call("g", 7, 10).call("h", 10, 11)
        a.collective("Barrier", 11, 12)
        b.call("g", 0, 4).collective("Barrier", 4, 7).call("f", 7, 9).collective("Barrier", 9, 12)
    assert blame(tracer, trace) == [(0, "f", 2, 2, 0), (0, "g", 1.5, 1.5, 0), (0, "h", .5, .5, 0)]


def test_a_stray_sample_in_a_slight_delay_is_not_blamed_for_the_run(tracer):
    with sketch(tracer, 2) as trace:
        a, b = trace.ranks
        # A leaves the first barrier late, so its 0.1 ms of work answer for 10 ms of waiting.
        a.collective("Barrier", 0, 10).sample(10.05, ("setup", "app"))
        a.collective("Barrier", 10.1, 11)
        b.collective("Barrier", 0, 0.01).collective("Barrier", 0.01, 11)
        for start in range(11, 111, 5):
            for step in range(4):
                a.sample(start + step + 0.5, ("relax", "app"))
            a.collective("Barrier", start + 4, start + 5)
            b.collective("Barrier", start, start + 5)
    caused = {name: time for _, name, time, *_ in blame(tracer, trace)}
    assert caused == pytest.approx({"relax": 90.09 * 80 / 81, "setup": 90.09 / 81}, abs=0.01)


def test_a_late_sender_is_blamed_for_no_more_than_its_delay(tracer):
    with sketch(tracer, 2) as trace:
        trace.ranks[0].call("f", 4, 5).send(5, 5, to=1)
        trace.ranks[1].recv(0, 5, source=0)
    assert blame(tracer, trace) == [(0, "f", 1, 1, 0)]
    assert "another 4.00 ms" in tracer.tool("trace-report", "blame", trace.result.folder).stdout


def test_a_delay_is_remembered_across_any_number_of_calls(tracer):
    with sketch(tracer, 2) as trace:
        for rank, delay in zip(trace.ranks, (0, 700)):
            ready = 900 if delay else 100
            rank.call("setup", 0, ready).collective("Barrier", ready, 900)
            rank.call("slow", 900, 900 + delay)
            for step in range(1500):
                rank.call("step", 900 + delay + step, 901 + delay + step)
            rank.collective("Barrier", 2400 + delay, 3100)
    assert blame(tracer, trace) == [(1, "setup", 800, 800, 0), (1, "slow", 700, 700, 0)]


def random_program(tracer, seed, tick_ns):
    """Gives the trace, each rank's waiting and the end, in ticks."""
    chance, now, expected = random.Random(seed), [0] * 5, Counter()
    with sketch(tracer, 5, tick_ns) as trace:
        for _ in range(500):
            one, other = chance.sample(range(5), 2)
            members = range(5) if chance.random() < 0.05 else (one, other)
            for rank in members:
                start, now[rank] = now[rank], now[rank] + chance.randrange(1, 9)
                trace.ranks[rank].call(chance.choice("fgh"), start, now[rank])
            end = max(now[rank] for rank in members)
            for rank in members:
                if len(members) == 5:
                    trace.ranks[rank].collective("Allreduce", now[rank], end)
                else:
                    peer = one + other - rank
                    trace.ranks[rank].sendrecv(now[rank], end, to=peer, source=peer)
                expected[rank] += end - now[rank]
                now[rank] = end
    return trace.result, expected, max(now)


@pytest.mark.parametrize("seed", range(3))
def test_random_programs_agree_with_their_simulation(tracer, seed):
    """Also where calls are so short that one rank is read far ahead of another."""
    shares = []
    for tick_ns in (MS, 1000):
        result, expected, end = random_program(tracer, seed, tick_ns)
        found = Counter()
        for row in tracer.report("waits", result):
            found[row["rank"]] += row["wait_ns"] // tick_ns
        assert found == expected
        assert sum(row["path_ns"] for row in tracer.report("critical_path", result)) == \
            end * tick_ns
        shares.append({(row["rank"], row["name"]): row["caused_ns"] / tick_ns
                       for row in tracer.report("blame", result)})
        assert sum(shares[-1].values()) == pytest.approx(expected.total(), rel=1e-5)
    assert shares[0] == pytest.approx(shares[1], rel=1e-4)


def test_a_rank_that_was_killed_hides_no_other_waits(tracer):
    with sketch(tracer, 3) as trace:
        a, b, c = trace.ranks
        a.collective("Bcast", 1, 5, root=1).send(5, 6, to=2)
        b.collective("Bcast", 4, 5, root=1).call("MPI_Recv", 5, 50, leave={"unfinished": 1})
        c.call("f", 0, 2)
    finished = tracer.tool("trace-report", trace.result.folder)
    assert "1 send or receive has no partner" in finished.stderr
    assert "never returned, in MPI_Recv, on rank 1" in " ".join(finished.stdout.split())
    assert waits(tracer, trace) == [("late_broadcast", 0, 3)]


def test_efficiencies_of_ranks_and_devices(tracer):
    with sketch(tracer, 2) as trace:
        for number, (useful, kernel, copy) in enumerate([(8, 6, 2), (4, 2, 1)]):
            rank = trace.ranks[number].call("MPI_Init", 0, 3).call("f", 3, 2 + useful)
            rank.call("cudaMemcpy", 2 + useful, 3 + useful).collective("Barrier", 3 + useful, 13)
            rank.call("MPI_Finalize", 13, 20)
            streams = [trace.thread(number, f"CUDA[{number}:{stream}]",
                                    otf2.LocationType.ACCELERATOR_STREAM) for stream in (7, 8, 9)]
            streams[0].call("kernel", 3, 3 + kernel)
            streams[1].call("kernel", 4, 5)
            streams[2].call("[CUDA memcpy DtoH]", 4, 3 + kernel + copy)
    assert efficiencies(tracer, trace) == pytest.approx({
        "load_balance": 0.75, "communication": 0.8, "parallel": 0.6, "offload": 10 / 12,
        "device_balance": 4 / 6, "device_communication": 0.75, "orchestration": 0.8,
        "device_parallel": 0.4})


def test_only_the_time_inside_folded_polls_is_mpi(tracer):
    with sketch(tracer, 2) as trace:
        trace.ranks[0].polls(0, 10, count=500, inside=2)
        trace.ranks[1].call("write", 0, 1).call("pthread_mutex_lock", 1, 3).call("sleep", 3, 10)
        trace.thread(1, "worker").call("f", 0, 5).call("pthread_cond_wait", 5, 10)
    assert pick(tracer.report("ranks", trace.result), "rank", "compute_ns", "mpi_ns", "io_ns",
                "locks_ns", "idle_ns") == [(0, 8, 2, 0, 0, 0), (1, 0, 0, 1, 2, 7)]
    assert efficiencies(tracer, trace) == pytest.approx({
        "load_balance": 0.9, "communication": 1, "parallel": 0.9, "hybrid_parallel": 14 / 30})


def test_message_sizes_go_by_powers_of_two(tracer):
    with sketch(tracer, 2) as trace:
        for time, size in enumerate([0, 4, 7, 8]):
            trace.ranks[0].send(time, time, to=1, size=size)
            trace.ranks[1].recv(time, time, source=0, size=size)
    assert pick(tracer.report("messages", trace.result), "min_bytes", "max_bytes", "messages",
                "bytes") == [(0, 0, 1, 0), (4, 7, 2, 11), (8, 15, 1, 8)]


def test_compare_puts_the_largest_difference_first(tracer):
    def run(slow):
        with sketch(tracer, 2) as trace:
            trace.ranks[0].call("f", 0, slow).collective("Barrier", slow, slow + 1)
            trace.ranks[1].call("f", 0, 2).collective("Barrier", 2, slow + 1)
            trace.ranks[1].call("write", slow + 1, slow + 1 + slow // 5)
        return trace.result
    assert pick(tracer.report("compare", run(10), run(2).folder), "kind", "name", "a_ns", "b_ns",
                "difference_ns")[:4] == [
        ("function", "f", 2, 6, 4), ("gap", "before MPI_Barrier", 2, 6, 4),
        ("wait", "MPI_Barrier", 0, 4, 4), ("call", "write", 0, 1, 1)]


def test_every_key_is_documented(tracer):
    result = chain(tracer, (0, 1, 2)).result
    pages = "".join((ROOT / "docs" / page).read_text() for page in ("reports.md", "analysis.md"))
    rows = tracer.report("compare", result, result.folder)
    for name in ("summary", "waits", "blame", "critical_path", "efficiency", "ranks", "matrix",
                 "messages", "trace"):
        rows += tracer.report(name, result)
    assert {key for row in rows for key in row if f"`{key}`" not in pages} == set()
