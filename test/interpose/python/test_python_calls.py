"""-t all,python-calls: every call of a Python function, exactly."""

from pathlib import Path

import pytest

from harness.commands import ROOT, run

PROGRAMS = Path(__file__).with_name("programs")
ALL_CALLS = ("-t", "all,python-calls")
# As cProfile counts: each time a generator or coroutine goes on is a call.
EXPECTED = {"__main__:fib": 1973, "__main__:counting": 4, "__main__:failing": 1,
            "__main__:catching": 1, "__main__:waiting": 2, "__main__:größe": 300,
            "__main__:on_thread": 3, "__main__:profiled": 2, "__main__:in_child": 1,
            "colorsys:rgb_to_yiq": 1}


def chosen(counts):
    return {name: counts[name] for name in EXPECTED}


def enclosing(trace, name):
    """What is around each entry of this function, outermost first."""
    paths = {trace.path_of(event.context) for event in trace.select("Enter")}
    return {each[:-1] for each in paths if each[-1] == name}


def test_every_call_is_recorded_and_the_script_s_own_profilers_work(python, tracer):
    result = tracer.run(*ALL_CALLS, python, PROGRAMS / "calls.py")
    assert result.stdout == run(python, PROGRAMS / "calls.py").stdout
    result.check()
    assert chosen(result.totals()) == chosen(result.trace.calls()) == EXPECTED
    assert result.query("""
        SELECT source_file, source_line FROM sites JOIN functions ON functions.id = function
        WHERE name = '__main__:fib'""") == [(str(PROGRAMS / "calls.py"), 11)]
    # A function's region and its sampled frame are one.
    assert ("__main__:<module>", "__main__:busy") in enclosing(result.trace, "write")
    assert enclosing(result.trace, "__main__:failing") == {
        ("__main__:<module>", "__main__:catching")}
    assert "busy" in [row["function"] for row in tracer.report("hotspots", result)[:3]]


def test_calls_are_not_recorded_by_default(python, tracer):
    result = tracer.run(python, "-c", "def f(): pass\nf()")
    assert [name for name in result.totals() if ":" in name] == []


def test_a_filter_by_module_function_and_file(python, tracer):
    rules = tracer.cwd / "rules"
    rules.write_text("""
        SCOREP_FILE_NAMES_BEGIN EXCLUDE */colorsys.py SCOREP_FILE_NAMES_END
        SCOREP_REGION_NAMES_BEGIN
          EXCLUDE *:* INCLUDE __main__:* colorsys:* EXCLUDE __main__:fib
        SCOREP_REGION_NAMES_END""")
    result = tracer.run(*ALL_CALLS, "--filter", rules, python, PROGRAMS / "calls.py")
    result.check()
    assert chosen(result.totals()) == EXPECTED
    calls = result.trace.calls()
    assert chosen(calls) == EXPECTED | {"__main__:fib": 0, "colorsys:rgb_to_yiq": 0}
    assert {name.partition(":")[0] for name in calls if ":" in name} == {"__main__"}


@pytest.mark.parametrize("where", ["main", "raised", "thread"])
def test_a_recursion_that_fills_the_stack_goes_as_deep_as_untraced(python, tracer, where):
    # The hard limit too, except where the script is to raise the soft one.
    limit = ("sh", "-c", f'ulimit {"-S" if where == "raised" else ""} -s 1024; exec "$@"', "sh")
    command = (*limit, python, PROGRAMS / "recursion.py", where)
    # Where the first stack begins varies by some kilobytes.
    levels = int(run(*command).stdout) - 30
    result = tracer.run(*ALL_CALLS, "--mode", "profile", *command, str(levels))
    assert result.stdout == "reached\n"
    assert result.totals()["__main__:afterwards"] == 1
    assert result.totals()["__main__:dive"] > 100


def test_recursion_errors_come_at_the_same_depth_as_untraced(python, tracer):
    command = (python, PROGRAMS / "recursion_errors.py")
    result = tracer.run(*ALL_CALLS, "--mode", "profile", *command)
    assert result.stdout == run(*command).stdout


@pytest.mark.parametrize("options", [("-X", "dev"), ("-I", "-S")], ids=" ".join)
def test_options_of_the_interpreter(python, tracer, options):
    result = tracer.run(*ALL_CALLS, python, *options, "-c", "def f(): pass\nf(); f()")
    assert result.totals()["__main__:f"] == 2


@pytest.mark.parametrize("options, around", [((), "main"), (ALL_CALLS, "__main__:main")])
def test_a_region_lies_at_its_line_of_the_script(python, tracer, options, around):
    result = tracer.run(*options, python, "-B", PROGRAMS / "script_regions.py",
                        env={"PYTHONPATH": ROOT / "api"})
    result.check()
    assert ("main", 15) in result.query("""
        SELECT caller, source_line FROM sites JOIN functions ON functions.id = function
        WHERE name = 'phase'""")
    assert around in {path[-1] for path in enclosing(result.trace, "phase") if path}
    # The forked child ends it too, but it counts for the parent alone.
    assert result.trace.calls()["phase"] == 1
