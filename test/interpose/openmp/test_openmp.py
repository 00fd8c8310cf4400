"""OpenMP's constructs, under libgomp and under LLVM's libomp."""

import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

from harness.commands import require, run

PROGRAMS = Path(__file__).with_name("programs")
# The machine has fewer cores than these teams have threads.
ASLEEP = {"OMP_WAIT_POLICY": "passive", "KMP_BLOCKTIME": "0", "OMP_DYNAMIC": "false"}
OFTEN = 6000


def library(name):
    path = run(require("gcc"), f"-print-file-name={name}").stdout.strip()
    return path if os.path.isabs(path) else pytest.skip(f"{name} is not installed")


def flags_for(runtime):
    return ["-fopenmp", *([library("libomp.so.5")] if runtime == "libomp" else [])]


@pytest.fixture(scope="module", params=["libgomp", "libomp"])
def runtime(request):
    return request.param


@pytest.fixture
def scene(build, tracer, runtime):
    program = build("programs/scenes.c", *flags_for(runtime))
    return lambda name, *options, **more: tracer.run(*options, program, name,
                                                     **{"env": ASLEEP} | more)


def named(kind, source, word):
    """The name of the construct whose line ends in a comment with that word."""
    lines = (PROGRAMS / source).read_text().splitlines()
    line, = (number for number, text in enumerate(lines, 1)
             if text.endswith((f"/* {word} */", f"! {word}")))
    return f"!$omp {kind} @{source}:{line}"


def by_kind(counts):
    kinds = Counter()
    for name, count in counts.items():
        if name.startswith(("!$omp ", "omp_")):
            kinds[name.removeprefix("!$omp ").partition(" @")[0]] += count
    return kinds


def sections(tracer, report, result, *options):
    rows = tracer.report(report, result, *options)
    return {name: [row for row in rows if row["section"] == name]
            for name in {row["section"] for row in rows}}


def check_teams(result, partial=False):
    """Each team's members take part equally often, and each fork, task and lock has its end."""
    result.check(partial=partial)
    trace = result.trace
    records = Counter(event.record for event in trace.events)
    begun = Counter((event.threadTeam, event.location) for event in trace.select("ThreadTeamBegin"))
    for team in {team for team, _ in begun}:
        visits = [count for (other, _), count in begun.items() if other == team]
        assert len(visits) == len(team.groups[0]) and len(set(visits)) == 1
    assert records["ThreadFork"] == records["ThreadJoin"]
    assert records["ThreadTeamBegin"] == records["ThreadTeamEnd"]
    if not partial:
        def tasks(record):
            return sorted((event.threadTeam, event.creatingThread, event.generationNumber)
                          for event in trace.select(record))

        def locks(record):
            return sorted((event.lockID, event.acquisitionOrder)
                          for event in trace.select(record, model="OPENMP"))
        assert tasks("ThreadTaskCreate") == tasks("ThreadTaskComplete")
        assert locks("ThreadAcquireLock") == locks("ThreadReleaseLock")
    return records


def check_constructs(result):
    rounds, visits = 5, 15
    records = check_teams(result)
    kinds = by_kind(result.totals())
    assert by_kind(result.trace.calls()) == kinds
    expected = {
        "parallel": 4 * visits, "for": 3 * visits, "critical": 2 * visits,
        "critical sblock": 2 * visits, "ordered": 12 * rounds, "omp_set_lock": visits,
        "omp_test_lock": visits, "omp_unset_lock": visits, "omp_set_nest_lock": 2 * visits,
        "omp_test_nest_lock": visits, "omp_unset_nest_lock": 3 * visits, "task": 11 * rounds,
        "create task": 7 * rounds, "taskwait": rounds, "taskloop": rounds}
    assert {kind: kinds[kind] for kind in expected} == expected
    assert (records["ThreadFork"], records["ThreadTaskComplete"]) == (4 * rounds, 11 * rounds)
    return kinds


@pytest.mark.parametrize("language", ["c", "c++"])
def test_known_counts(build, tracer, runtime, language):
    program = build("programs/constructs.c", *flags_for(runtime)) if language == "c" else (
        build("programs/constructs.cpp", "-O2", *flags_for(runtime)))
    result = tracer.run(program, env=ASLEEP)
    assert result.stdout == run(program, env=ASLEEP).stdout
    kinds = check_constructs(result)
    totals = result.totals()
    for word in ("work", "locks", "tasks", "sections"):
        assert totals[named("parallel", "constructs.c", word)] == 15
    assert totals[named("task", "constructs.c", "task")] == 35
    # GCC adds a barrier after copyprivate, and libomp has two within it. The implicit ones end
    # four regions, two loops and the single.
    assert kinds["barrier"] == 2 * 15
    assert kinds["implicit barrier"] == (7 if runtime == "libgomp" else 8) * 15
    if runtime == "libgomp":
        assert (kinds["sections"], kinds["single"], kinds["single sblock"]) == (15, 30, 10)


def built_by_clang(tracer, source):
    compiler = shutil.which("clang") or shutil.which("clang-14")
    if not compiler:
        pytest.skip("clang is not installed")
    library("libomp.so.5")
    program = tracer.cwd / Path(source).stem
    run(compiler, "-O1", "-g", "-fopenmp", PROGRAMS / source, "-o", program)
    return program


def test_known_counts_from_clang(tracer):
    result = tracer.run(built_by_clang(tracer, "constructs.c"), env=ASLEEP)
    kinds = check_constructs(result)
    assert result.totals()[named("parallel", "constructs.c", "work")] == 15
    assert [kinds[kind] for kind in ("barrier", "sections", "single", "single sblock")] == [
        15, 15, 30, 10]
    assert result.totals()[named("taskloop", "constructs.c", "taskloop")] == 5
    assert result.totals()[named("task", "constructs.c", "taskloop")] == 20


@pytest.mark.parametrize("apis", ["openmp", "openmp,sample"])
def test_addresses_that_libomp_loses(tracer, apis):
    result = tracer.run("--mode", "profile", "-t", apis,
                        built_by_clang(tracer, "lost_addresses.c"), env=ASLEEP)
    assert {name: calls for name, calls in result.totals().items()
            if name.startswith("!$omp") and "critical" not in name} == {
        named(kind, "lost_addresses.c", word): calls for kind, word, calls in [
            ("parallel", "region", 3000), ("implicit barrier", "region", 3000),
            ("for", "loop", 30000), ("implicit barrier", "loop", 30000)]}


def test_places_in_optimized_code(build, tracer, runtime):
    result = tracer.run(build("programs/optimized.c", "-O2", *flags_for(runtime)), env=ASLEEP)
    assert result.totals()[named("barrier", "optimized.c", "after")] == 6
    rows = tracer.report("tree", result, "--min", "0")
    callers = {}
    for index, row in enumerate(rows):
        if row["function"].startswith("!$omp parallel"):
            callers[row["function"]] = next(above["function"] for above in rows[index::-1]
                                            if above["depth"] < row["depth"])
    assert callers == {named("parallel", "optimized.c", "after"): "main",
                       named("parallel", "optimized.c", "inlined"): "inlined_step"}


def test_nested_tasks_take_little_more_stack(build, tracer):
    program = build("programs/scenes.c", "-fopenmp")
    result = tracer.run(program, "deep_tasks")
    assert int(result.stdout) - int(run(program, "deep_tasks").stdout) <= 192
    assert check_teams(result)["ThreadTaskComplete"] == 100


def test_known_counts_in_fortran(build, tracer, runtime):
    result = tracer.run(build("programs/constructs.f90", *flags_for(runtime)), env=ASLEEP)
    assert result.stdout == "244\n"
    check_teams(result)
    assert result.totals()[named("parallel", "constructs.f90", "region")] == 8
    assert by_kind(result.trace.calls()) == by_kind(result.totals()) == {
        "parallel": 8, "for": 8, "barrier": 8, "implicit barrier": 16, "create task": 24,
        "task": 24, "critical": 24, "critical sblock": 24, "omp_set_lock": 40, "omp_unset_lock": 40}


def test_tasks_get_their_data(build, tracer, runtime):
    more = ["-DFOR_LIBGOMP"] if runtime == "libgomp" else []
    program = build("programs/objects.cpp", *flags_for(runtime), *more)
    result = tracer.run(program, env=ASLEEP)
    assert result.stdout == run(program, env=ASLEEP).stdout
    assert check_teams(result)["ThreadTaskComplete"] == 3 + 176 + (9 if more else 0)


def test_the_interface_of_old_compilers(build, tracer):
    result = tracer.run(build("programs/old_interface.c", "-fopenmp"), env=ASLEEP)
    assert result.stdout == "345\n"
    check_teams(result)
    assert by_kind(result.trace.calls()) == {"parallel": 5, "for": 2, "implicit barrier": 5}


def test_libomp_in_the_place_of_libgomp_records_nothing_twice(build, tracer):
    (tracer.cwd / "libgomp.so.1").symlink_to(library("libomp.so.5"))
    check_constructs(tracer.run(build("programs/constructs.c", "-fopenmp"),
                                env=ASLEEP | {"LD_LIBRARY_PATH": str(tracer.cwd)}))


def test_each_library_keeps_its_own_runtime(build, tracer):
    """One has a private copy of libgomp under another name, as Python's wheels do."""
    def plugin(runtime):
        return build("programs/plugin.c", "-DPLUGIN", "-O2", "-shared", "-fPIC",
                     *flags_for(runtime), name="plugin.so")

    def renamed(source, name):
        (tracer.cwd / name).write_bytes(
            Path(source).read_bytes().replace(b"libgomp.so.1\0", b"libmine.so.1\0"))
        return tracer.cwd / name

    renamed(library("libgomp.so.1"), "libmine.so.1")
    private, later = (renamed(plugin("libgomp"), name) for name in ("private.so", "later.so"))
    result = tracer.run(build("programs/plugin.c"), private, plugin("libomp"),
                        f"+{plugin('libgomp')}", later, private,
                        env=ASLEEP | {"LD_LIBRARY_PATH": str(tracer.cwd)})
    assert result.stdout == "0 0 0\n" + "3\n" * 5
    assert check_teams(result)["ThreadFork"] == 5
    kinds = by_kind(result.totals())
    assert (kinds["parallel"], kinds["barrier"], kinds["critical"]) == (15, 15, 15)


@pytest.mark.parametrize("way", ["linked", "LD_PRELOAD", "OMP_TOOL_LIBRARIES"])
def test_the_programs_own_tool(build, tracer, way):
    flags, env = flags_for("libomp"), dict(ASLEEP)
    if way == "linked":
        flags.append(PROGRAMS / "own_tool.c")
    else:
        env[way] = str(build("programs/own_tool.c", "-shared", "-fPIC", name="tool.so"))
    program = build("programs/constructs.c", *flags)
    result = tracer.run(program, env=env)
    assert "tool: 20 regions, 60 shares, 55 tasks, 0 faults" in result.stdout
    check_constructs(result)
    left_out = tracer.run("-t", "all,-openmp", program, env=env)
    assert (left_out.stdout, by_kind(left_out.totals())) == (result.stdout, {})


def test_tools_can_be_disabled(build, tracer):
    result = tracer.run(build("programs/constructs.c", *flags_for("libomp")),
                        env=ASLEEP | {"OMP_TOOL": "disabled"})
    assert by_kind(result.totals()) == {}


def test_nested_teams_of_changing_sizes(scene):
    result = scene("nested")
    result.check()
    calls = result.trace.calls()
    assert [calls[named("parallel", "scenes.c", word)] for word in ("outer", "inner")] == [10, 20]
    assert len(result.trace.select("ThreadFork")) == len(result.trace.select("ThreadJoin")) == 14
    assert not any("unfinished" in event.attributes for event in result.trace.select("Leave")
                   if event.region.startswith("!$omp"))


def test_tiny_regions_are_folded_on_all_threads(scene):
    result = scene("tiny")
    name = named("parallel", "scenes.c", "tiny")
    records = check_teams(result)
    assert result.totals()[name] == 2 * OFTEN
    assert 1000 <= records["ThreadFork"] < OFTEN / 2
    assert result.trace.calls()[name] == 2 * records["ThreadFork"]
    # The long one is there, with the other thread's wait for it.
    main = [event for event in result.trace.select("Enter", "Leave", location=0)
            if "barrier" in event.region]
    longest = max(leave.time - enter.time for enter, leave in zip(main[::2], main[1::2]))
    assert longest >= 0.01 * result.trace.ticks_per_second


def test_tiny_regions_of_one_thread_are_folded(scene):
    result = scene("tiny_alone")
    records = check_teams(result)
    assert by_kind(result.totals()) == {"parallel": OFTEN, "implicit barrier": OFTEN,
                                        "create task": 1, "task": 1}
    events = by_kind(result.trace.calls())
    assert 1002 <= records["ThreadFork"] == events["implicit barrier"] < OFTEN / 2
    assert events == by_kind(result.totals("events")) and records["ThreadTaskComplete"] == 1


def test_tiny_constructs_within_a_region_are_folded(scene):
    result = scene("tiny_inside")
    check_teams(result)
    kinds, events = by_kind(result.totals()), by_kind(result.trace.calls())
    assert [kinds[kind] for kind in ("barrier", "critical", "task")] == [2 * OFTEN] * 2 + [OFTEN]
    assert events["critical"] < OFTEN and events["task"] < OFTEN
    barriers = Counter(event.location for event in result.trace.select("Enter")
                       if event.region.startswith("!$omp barrier"))
    assert len(barriers) == 2 and len(set(barriers.values())) == 1


def test_every_call(scene):
    result = scene("tiny", "--every-call")
    name = named("parallel", "scenes.c", "tiny")
    assert result.totals("events")[name] == 2 * OFTEN
    assert run(require("otf2-print"), result.anchor).stdout.count("THREAD_FORK") == OFTEN


def test_calls_within_regions_and_a_fork(scene):
    result = scene("calls", "--every-call")
    check_teams(result)
    in_team, within = set(), set()
    for event in result.trace.events:
        if event.record in ("ThreadTeamBegin", "ThreadTeamEnd"):
            in_team ^= {event.location}
        elif event.record == "Enter" and event.location in in_team:
            within.add((event.region, event.location))
    threads = Counter(name for name, _ in within)
    assert [threads[name] for name in ("malloc", "write", "usleep")] == [2, 2, 2]
    assert (result.totals()["write"], result.totals()["usleep"]) == (2, 2)
    assert result.trace.calls()[named("parallel", "scenes.c", "child")] == 1


def test_a_kill_within_a_region(scene):
    result = scene("killed_inside", status=None)
    assert check_teams(result, partial=True)["ThreadTeamBegin"] == 3
    assert by_kind(result.totals()) == {"parallel": 3, "implicit barrier": 2, "critical": 1,
                                        "critical sblock": 1}
    waiting = result.query("""SELECT name FROM open_calls JOIN sites ON sites.id = site
                              JOIN functions ON functions.id = function""")
    assert by_kind(Counter(name for name, in waiting)) == {"implicit barrier": 2}


def test_a_wait_lasts_until_the_kill(scene, tracer):
    result = scene("killed_while_waiting", status=None)
    times = result.totals("total_ns")
    assert by_kind(times)["barrier"] > times["usleep"] / 2
    assert [row["kind"] for row in sections(tracer, "summary", result)["findings"]] == ["stuck"]


def test_a_wait_lasts_until_the_kill_in_a_profile(scene):
    times = scene("killed_while_waiting", "--mode", "profile", status=None).totals("total_ns")
    assert by_kind(times)["barrier"] > times["usleep"] / 2


def test_a_workers_last_region_ends_with_the_primary_threads(scene):
    result = scene("killed_after", status=None)
    check_teams(result, partial=True)
    assert len({event.time for event in result.trace.select("ThreadTeamEnd")}) == 1
    assert not any(event.attributes for event in result.trace.select("Leave")
                   if event.region.startswith("!$omp"))
    times = by_kind(result.totals("total_ns"))
    assert 0 < times["implicit barrier"] < times["parallel"] < 2 * result.totals("max_ns")["usleep"]


def test_a_window_within_a_region(scene):
    result = scene("until_700_ms", "--delay", "100ms", "--duration", "500ms")
    assert check_teams(result, partial=True)["ThreadTeamBegin"] == 2
    assert 0 < by_kind(result.trace.calls())["barrier"] < by_kind(result.totals())["barrier"]


def test_a_region_counts_from_the_end_of_a_pause(scene):
    result = scene("paused")
    check_teams(result)
    for counts in (result.totals(), result.trace.calls()):
        assert counts[named("parallel", "scenes.c", "resumed")] == 2
        assert counts[named("parallel", "scenes.c", "resumed at its end")] == 2
        assert by_kind(counts) == {"parallel": 4, "barrier": 2, "implicit barrier": 4}


def test_pauses_are_not_in_the_totals(scene):
    result = scene("pauses_within")
    check_teams(result)
    times = result.totals("total_ns")
    kinds = by_kind(times)
    waited = kinds["barrier"] + kinds["implicit barrier"]
    (lifetime,), = result.query("SELECT end_ns - start_ns FROM processes")
    assert times["usleep"] / 2 < waited < kinds["parallel"] <= 2 * (lifetime - 0.6e9)


def test_an_imbalance_after_resuming_within_a_region(scene, tracer):
    result = scene("resumed_uneven", "--start-paused")
    assert sections(tracer, "summary", result)["findings"][0]["kind"] == "thread_imbalance"


@pytest.mark.parametrize("pattern, left", [
    ("*", {"parallel", "barrier", "implicit barrier"}), ("*omp*barrier", {"parallel"}),
    ("*omp?parallel", {"barrier", "implicit barrier"})])
def test_filters(build, tracer, pattern, left):
    rules = tracer.cwd / "rules"
    rules.write_text(f"SCOREP_REGION_NAMES_BEGIN EXCLUDE {pattern} SCOREP_REGION_NAMES_END")
    result = tracer.run("--filter", rules, build("programs/scenes.c", "-fopenmp"),
                        "one_long_region", env=ASLEEP)
    check_teams(result)
    assert set(by_kind(result.trace.calls())) == left
    assert by_kind(result.totals())["barrier"] == 60


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_an_imbalance_is_the_first_finding(scene, tracer, mode):
    spinning = {"OMP_WAIT_POLICY": "active", "GOMP_SPINCOUNT": "infinite"}
    result = scene("uneven", "--mode", mode, env=spinning)
    name = named("parallel", "scenes.c", "uneven")
    finding = sections(tracer, "summary", result)["findings"][0]
    assert (finding["kind"], finding["name"], finding["next_report"]) == (
        "thread_imbalance", name, "openmp")
    assert "thread 1 has" in finding["text"]
    for options in [(), *([("--from", "0")] if mode == "trace" else [])]:
        region, = sections(tracer, "openmp", result, *options)["regions"]
        assert [region[key] for key in ("name", "instances", "threads", "busiest_thread")] == [
            name, 5, 2, 1]
        assert 25 < region["imbalance_percent"] <= 50 and 25 < region["barrier_wait_percent"] < 60

    # The worker's stacks go on into the primary thread's, and spinning is no hotspot.
    stacks = tracer.tool("trace-report", "stacks", result.folder).stdout.splitlines()
    burning = [line for line in stacks if ";burn" in line]
    assert burning and all(f"uneven_step;{name};uneven_step._omp_fn" in line for line in burning)
    burn, = (row for row in tracer.report("hotspots", result) if row["function"] == "burn")
    assert sum(row["self_ns"] for row in tracer.report("hotspots", result)
               if "omp" in Path(row["module"] or "").name) < 0.1 * burn["total_ns"]


def test_serial_code_is_found(build, tracer):
    result = tracer.run(build("programs/scenes.c", "-fopenmp"), "serial", env=ASLEEP)
    finding = sections(tracer, "summary", result)["findings"][0]
    assert (finding["kind"], finding["name"]) == ("serial_code", "burn")
    report = sections(tracer, "openmp", result)
    assert report["serial"][0]["serial_ns"] >= 0.2e9
    of = {row["name"]: row["value"] for row in report["efficiency"]}
    assert of["openmp"] == pytest.approx(of["openmp_serial"] * of["openmp_regions"])
    assert 0.25 < of["openmp_serial"] < 0.6


def test_mpi_within_regions(build, tracer, any_mpi):
    result = tracer.run(*any_mpi.launch(2), build("programs/hybrid.c", "-fopenmp", mpi=any_mpi),
                        env=ASLEEP | {"OMPI_MCA_hwloc_base_binding_policy": "none"})
    assert check_teams(result)["ThreadFork"] == 8
    assert len(result.trace.select("MpiCollectiveEnd", region="MPI_Barrier")) == 16
    finding = sections(tracer, "summary", result)["findings"][0]
    assert (finding["kind"], finding["name"], finding["ranks"]) == (
        "thread_imbalance", named("parallel", "hybrid.c", "step"), "1")
    assert "thread 1 of rank 1" in finding["text"] and "MPI_Barrier" in finding["text"]
