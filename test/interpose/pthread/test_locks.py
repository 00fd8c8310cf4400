"""Locks: what is counted, what is an event, and that the program cannot tell."""

from collections import defaultdict
from pathlib import Path

import pytest

from harness.commands import run
from harness.sources import line_ending_in

both_ways = pytest.mark.parametrize("options", [[], ["--every-call"]],
                                    ids=["folded", "every-call"])
WAITING_SITES = {
    "take_mutex": "pthread_mutex_lock", "take_mutex_in_time": "pthread_mutex_timedlock",
    "take_to_read": "pthread_rwlock_rdlock", "take_to_write": "pthread_rwlock_wrlock",
    "take_spin": "pthread_spin_lock", "take_semaphore": "sem_wait"}


def holdings(trace):
    """How many times a lock is held. Asserts that each ends before the lock's next one begins."""
    by_lock = defaultdict(list)
    for event in trace.select("ThreadAcquireLock", "ThreadReleaseLock"):
        by_lock[event.lockID].append(event)
    count = 0
    for events in by_lock.values():
        events.sort(key=lambda event: (event.acquisitionOrder, event.record))
        assert [event.time for event in events] == sorted(event.time for event in events)
        for order, (start, end) in enumerate(zip(events[::2], events[1::2], strict=True), 1):
            assert (start.record, end.record) == ("ThreadAcquireLock", "ThreadReleaseLock")
            assert start.acquisitionOrder == end.acquisitionOrder == order
            assert start.location == end.location
            count += 1
    return count


@pytest.fixture(scope="module")
def contention(module_tracer, build):
    return module_tracer.run(build("programs/contention.c"))


def test_the_report_has_each_wait_at_its_site(module_tracer, contention):
    rows = module_tracer.report("locks", contention)
    assert {row["caller"]: row["name"] for row in rows} == WAITING_SITES
    for row in rows:
        assert (row["calls"], row["waits"], row["waiting_threads"]) == (1002, 1, 1)
        assert row["wait_ns"] >= 19e6


def test_only_a_lock_that_was_waited_for_is_an_event(contention):
    contention.check()
    calls = contention.trace.calls()
    assert [calls[name] for name in WAITING_SITES.values()] == [1] * 6
    # Readers and semaphores have no one owner.
    assert holdings(contention.trace) == 4
    assert contention.totals()["pthread_mutex_unlock"] == 2004
    assert calls["pthread_mutex_unlock"] == 2


def test_every_call_shows_every_holding(tracer, build):
    result = tracer.run("--every-call", build("programs/contention.c"))
    calls = result.trace.calls()
    assert [calls[name] for name in WAITING_SITES.values()] == [1002] * 6
    assert holdings(result.trace) == 4 * 1002
    assert [row["waits"] for row in tracer.report("locks", result)] == [1] * 6


@both_ways
def test_results_and_errno_are_libcs(tracer, build, options):
    program = build("programs/results.c")
    assert tracer.run(*options, program).stdout == run(program).stdout


@both_ways
def test_the_standard_library_comes_through(tracer, build, options):
    result = tracer.run(*options, build("programs/queue.cpp", "-O2"))
    assert result.check()["threads"] == 3
    totals = result.totals()
    assert totals["pthread_mutex_lock"] == totals["pthread_cond_signal"] == 400
    held = holdings(result.trace)
    if options:
        assert held == 400 + totals["pthread_cond_wait"]

    # The site is the program's line, not one in the headers that were inlined there.
    line = line_ending_in(Path(__file__).with_name("programs") / "queue.cpp", "the site")
    assert {(Path(row["source_file"]).name, row["source_line"])
            for row in tracer.report("calls", result, "--sites")
            if row["name"] == "pthread_mutex_lock"} == {("queue.cpp", line)}
