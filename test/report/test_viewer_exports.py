"""export --perfetto and --chrome, against the trace as OTF2's own bindings read it."""

import ast
import json
import re
import subprocess
from collections import Counter, defaultdict
from decimal import Decimal

import pytest

from harness.browser import npm_package
from harness.commands import require
from html_page import HOSTILE, score_p
from sketch import MS, otf2, sketch

# Slices that are no call of the trace.
DERIVED = ("sample", "tracer", "copy", "idle")
ODD_NAME = 'quote " backslash \\ line\nGrüße'


def export(tracer, result, flag, *options):
    file = tracer.cwd / f"exported{flag}"
    tracer.tool("trace-report", "export", flag, "-o", file, *options, result.folder)
    return file


def decode_raw(file):
    """What protoc makes of it, without a schema: each message as its values by field."""
    with open(file, "rb") as source:
        text = subprocess.run([require("protoc"), "--decode_raw"], stdin=source, check=True,
                              capture_output=True, text=True).stdout
    stack = [defaultdict(list)]
    for line in map(str.strip, text.splitlines()):
        if line == "}":
            stack.pop()
        elif opened := re.fullmatch(r"(\d+) \{", line):
            stack[-1][int(opened[1])].append(inner := defaultdict(list))
            stack.append(inner)
        else:
            field, value = line.split(": ", 1)
            stack[-1][int(field)].append(ast.literal_eval("b" + value).decode()
                                         if value[0] == '"' else int(value, 0))
    return stack[0]


class Perfetto:
    """Slices are (pid, name, category, start, end, arguments); flows, (pid, time, pid, time)."""

    def __init__(self, file):
        self.slices, self.counters = [], defaultdict(list)
        texts, pids, names = defaultdict(dict), {}, {}
        stacks, latest, ends = defaultdict(list), defaultdict(int), defaultdict(dict)
        packets = decode_raw(file)[1]
        assert packets[0][13] == [1] and all(packet[10] == [1] for packet in packets)
        for packet in packets:
            for data in packet[12]:
                for table, entries in data.items():
                    # protoc takes some short texts for messages; those keep their number.
                    texts[table] |= {entry[1][0]: entry[2][0] if isinstance(entry[2][0], str)
                                     else entry[1][0] for entry in entries}
            for track in packet[60]:
                owner = track[3] + track[4]
                pids[track[1][0]] = owner[0][1][0] if owner else pids[track[5][0]]
                names[track[1][0]] = track[2]
            for event in packet[11]:
                assert packet[13] == [2]
                (kind,), (track,), (time,) = event[9], event[11], packet[8]
                if kind in (1, 2):
                    assert time >= latest[track]
                    latest[track] = time
                if kind == 1:
                    stacks[track].append((texts[2][event[10][0]], texts[1][event[3][0]], time))
                elif kind == 2:
                    arguments = {texts[3][each[1][0]]: (each[3] + each[6])[0] for each in event[4]}
                    self.slices.append((pids[track], *stacks[track].pop(), time, arguments))
                elif kind == 4:
                    self.counters[pids[track], names[track][0]].append((time, *event[30]))
                for field in (47, 48):
                    for flow in event[field]:
                        assert field not in ends[flow]
                        ends[flow][field] = pids[track], time
        assert not any(stacks.values())
        self.flows = [each[47] + each[48] for each in ends.values()]


class Chrome:
    """The same of the JSON."""

    def __init__(self, file):
        events = json.loads(file.read_text(), parse_float=Decimal)["traceEvents"]
        self.slices, self.counters, ends = [], defaultdict(list), defaultdict(dict)
        for event in events:
            pid, time = event["pid"], int(1000 * event.get("ts", 0))
            if event["ph"] == "X":
                event["args"].pop("source", None)
                self.slices.append((pid, event["name"], event["cat"], time,
                                    time + int(1000 * event["dur"]), event["args"]))
            elif event["ph"] == "C":
                self.counters[pid, event["name"]].append((time, *event["args"].values()))
            elif event["ph"] in "sf":
                ends[event["id"]][event["ph"]] = pid, time
        self.flows = [each["s"] + each["f"] for each in ends.values()]


@pytest.fixture(params=[("--perfetto", Perfetto), ("--chrome", Chrome)], ids=lambda each: each[0])
def exported(request, tracer):
    flag, reader = request.param
    return lambda result, *options: reader(export(tracer, result, flag, *options))


def calls_and_messages(result):
    """With times in nanoseconds since the start. Messages pair in the order of their channel."""
    trace = result.trace
    origin = trace.definitions.clock.globalOffset
    calls, stacks, sends, receives = [], defaultdict(list), defaultdict(list), defaultdict(list)
    for event in trace.events:
        time = (event.time - origin) * 10**9 / trace.ticks_per_second
        if event.record == "Enter":
            stacks[event.location].append(time)
        elif event.record == "Leave":
            calls.append((event.process + 1, event.region, stacks[event.location].pop(), time))
        elif event.record in ("MpiSend", "MpiIsend"):
            sends[event.process, event.receiver, event.msgTag].append(time)
        elif event.record in ("MpiRecv", "MpiIrecv"):
            receives[event.sender, event.process, event.msgTag].append(time)
    return calls, [(key[0] + 1, sent, key[1] + 1, received) for key in sends
                   for sent, received in zip(sends[key], receives[key], strict=True)]


def assert_same(found, expected):
    """To the nanosecond, which ticks are rounded to."""
    assert len(found) == len(expected)
    for one, other in zip(sorted(found), sorted(expected)):
        assert one == pytest.approx(other, abs=1, rel=0)


@pytest.mark.parametrize("name", ["ours", "ping-pong", "sampled"])
def test_slices_and_flows_are_those_of_the_trace(request, exported, name):
    result = request.getfixturevalue("ring") if name == "ours" else score_p(name)
    calls, messages = calls_and_messages(result)
    found = exported(result)
    slices = [each for each in found.slices if each[2] not in DERIVED]
    assert_same([(pid, start, end) for pid, _, _, start, end, _ in slices],
                [(pid, start, end) for pid, _, start, end in calls])
    assert (Counter(each[:2] for each in slices if each[2] == "mpi")
            == Counter(each[:2] for each in calls if each[1].startswith("MPI_")))
    assert_same(found.flows, messages)
    sampled = {event.region for event in result.trace.select("Sample")}
    assert bool(sampled) == any(each[2] == "sample" for each in found.slices)


def test_arguments_and_counters(exported, ring):
    found = exported(ring)
    assert [each[5] for each in found.slices if each[:2] == (2, "MPI_Send")] == 4 * [
        {"bytes": 6000, "peer": 2}]
    assert any(each[5].get("file", "").endswith(HOSTILE) for each in found.slices)
    assert found.counters[1, "Written so far"][-1][1] == 3 * 2**20
    assert max(value for _, value in found.counters[3, "Heap"]) > 64 * 2**20


def test_a_window_cuts_slices_and_keeps_their_nesting(exported, tracer):
    with sketch(tracer, 3) as made:
        with made.ranks[0].inside(ODD_NAME, 0, 100) as thread:
            thread.send(5, 6, to=1).send(18, 25, to=1).send(30, 31, to=2).call("late", 60, 70)
        made.ranks[1].recv(0, 7, source=0).recv(8, 26, source=0)
        made.ranks[2].recv(0, 32, source=0)
        stream = made.thread(1, "CUDA[0:7]", otf2.LocationType.ACCELERATOR_STREAM)
        # The launch tells its number only after the first of its kernels has begun.
        made.ranks[1].call("cudaGraphLaunch", 27, 33, leave={"correlation id": 9})
        for start in (30, 40):
            stream.call("graph_node", start, start + 5, enter={"correlation id": 9})
    found = exported(made.result, "--from", "20ms", "--to", "50ms", "--ranks", "0-1")
    assert sorted((pid, name, start / MS, end / MS)
                  for pid, name, _, start, end, _ in found.slices) == [
        (1, "MPI_Send", 20, 25), (1, "MPI_Send", 30, 31), (1, ODD_NAME, 20, 50),
        (2, "MPI_Recv", 20, 26), (2, "cudaGraphLaunch", 27, 33), (2, "graph_node", 30, 35),
        (2, "graph_node", 40, 45)]
    assert sorted(found.flows) == [(1, 20 * MS, 2, 26 * MS), (2, 27 * MS, 2, 30 * MS),
                                   (2, 27 * MS, 2, 40 * MS)]


def test_samples_stand_for_the_time_around_them_but_not_for_a_sleep(exported, tracer):
    with sketch(tracer, 1) as made:
        definitions, events = made.definitions, made.ranks[0].events
        timer = definitions.interrupt_generator("timer", exponent=-3, period=4)
        main = definitions.calling_context(made.region("main"), None, None)
        for time, name in ((0, "first"), (4, "first"), (8, "second"), (500, "last"), (504, "last")):
            context = definitions.calling_context(made.region(name), None, main)
            events.calling_context_sample(time * MS, context, 2, timer)
    assert sorted((start / MS, end / MS, name)
                  for _, name, _, start, end, _ in exported(made.result).slices) == [
        (0, 6, "first"), (0, 12, "main"), (6, 12, "second"),
        (12, 496, "Hardly running: no samples"), (496, 504, "last"), (496, 504, "main")]


def test_a_worker_is_idle_between_parallel_regions(exported, tracer):
    with sketch(tracer, 1) as made:
        definitions = made.definitions
        leader, worker = made.ranks[0].events, made.thread(0, "worker").events
        main = definitions.calling_context(made.region("main"), None, None)
        region = definitions.calling_context(made.region("!$omp parallel"), None, main)
        for begin in (0, 20):
            leader.thread_fork(begin * MS, otf2.Paradigm.OPENMP, 2)
            for events in (leader, worker):
                events.thread_team_begin(begin * MS, made.world)
                events.calling_context_enter(begin * MS, region, 3)
                events.calling_context_leave((begin + 5) * MS, region)
                events.thread_team_end((begin + 5) * MS, made.world)
    assert sorted((start / MS, end / MS, name) for _, name, _, start, end, _
                  in exported(made.result).slices if end > start and "omp" not in name) == [
        (0, 5, "main"), (0, 25, "main"), (5, 20, "Idle between parallel regions"), (20, 25, "main")]


def load_in_speedscope(browser, file):
    """The rows of its table of functions, for the first profile: the total time by name."""
    browser("goto", (npm_package("speedscope") / "dist/release/index.html").as_uri())
    browser("setInputFiles", "input[type=file]", str(file))
    browser("click", "text=Sandwich")
    browser("waitForSelector", "td:has-text('%)')")
    assert [each for each in browser.complaints if not re.match("request: (file|blob):", each)
            and "WebGL" not in each] == []
    rows = browser("evaluate", "[...document.querySelectorAll('tr')]"
                   ".map((row) => [...row.cells].map((cell) => cell.textContent))")
    return {name.split(" {")[0]: total.split()[0] for total, _, name in rows if "%" in total}


def test_speedscope_loads_the_json(browser, tracer):
    with sketch(tracer, 2) as made:
        with made.ranks[0].inside("main", 0, 100) as thread:
            thread.send(0, 25, to=1).call("solve", 25, 100)
        made.ranks[1].recv(0, 30, source=0)
    assert load_in_speedscope(browser, export(tracer, made.result, "--chrome")) == {
        "main": "100.00ms", "solve": "75.00ms", "MPI_Send": "25.00ms"}


def test_speedscope_loads_the_stacks(browser, tracer, ring):
    folded = tracer.cwd / "stacks.txt"
    folded.write_text(tracer.tool("trace-report", "stacks", ring.folder).stdout)
    lines = [line.rsplit(" ", 1) for line in folded.read_text().splitlines()]
    crunched = sum(int(weight) for stack, weight in lines if "crunch" in stack.split(";"))
    assert load_in_speedscope(browser, folded)["crunch"] == f"{crunched:,}"
