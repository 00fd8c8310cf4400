"""Exact counts and bytes of every allocation function, whichever allocator is behind them."""

import ctypes.util
import re
from collections import Counter
from pathlib import Path

import pytest

from harness.commands import run
from harness.tracer import require_plain_build

OWN_MALLOC = Path(__file__).with_name("programs") / "own_malloc.c"


@pytest.fixture(params=["libc", "jemalloc", "tcmalloc_minimal"])
def allocator(request):
    """The environment that puts it behind a program."""
    if request.param == "libc":
        return {}
    require_plain_build()
    library = ctypes.util.find_library(request.param)
    return {"LD_PRELOAD": library or pytest.skip(f"lib{request.param} is not installed")}


def by_function(result, program, column):
    """Totals of the calls that the program's own code makes."""
    return Counter(dict(result.query(f"""
        SELECT name, sum({column}) FROM totals
        JOIN sites ON sites.id = site JOIN functions ON functions.id = function
        WHERE api = 'malloc' AND module = ? GROUP BY name""", str(program))))


def assert_all_is_freed(result, program):
    assert result.query("SELECT * FROM unfreed JOIN sites ON sites.id = site WHERE module = ?",
                        str(program)) == []
    # The C++ library keeps 71 KiB for exceptions.
    [(blocks, size, peak)] = result.query(
        "SELECT unfreed_blocks, unfreed_bytes, peak_heap_bytes FROM processes")
    assert blocks < 10 and size < peak < 100_000


@pytest.mark.parametrize("options", [[], ["--every-call"]], ids=["folded", "every-call"])
def test_the_c_functions(tracer, build, allocator, options):
    program = build("programs/family.c", "-fno-builtin", "-w")
    result = tracer.run(*options, program, env=allocator)
    calls = {"malloc": 1400, "calloc": 1200, "realloc": 1200, "reallocarray": 1200,
             "posix_memalign": 1200, "aligned_alloc": 1000, "memalign": 1000, "valloc": 1000,
             "free": 6400}
    assert by_function(result, program, "calls") == calls
    assert +by_function(result, program, "bytes_out") == {
        "malloc": 100_000 + 200 * 24, "calloc": 200_000, "realloc": 300_000,
        "reallocarray": 400_000, "posix_memalign": 500_000, "aligned_alloc": 640_000,
        "memalign": 700_000, "valloc": 800_000}
    # What the allocator calls to do its work is not the program's.
    assert (result.totals() - Counter(calls)).total() < 20
    assert_all_is_freed(result, program)
    if options and not allocator:
        result.check()
        assert not Counter(calls) - result.trace.calls()


def test_new_and_delete(tracer, build, allocator):
    program = build("programs/operators.cpp", "-O0")
    result = tracer.run(program, env=allocator)
    expected = {"operator new": 6001, "operator new[]": 6000,
                "operator delete": 6000, "operator delete[]": 6000}
    calls = by_function(result, program, "calls")
    assert {name: calls[name] for name in expected} == expected
    assert +by_function(result, program, "bytes_out") == {"operator new": 60_000,
                                                          "operator new[]": 120_000}
    assert result.totals()["malloc"] + result.totals()["free"] < 20
    assert result.query("SELECT peak_heap_bytes > 70000 FROM processes") == [(1,)]
    assert_all_is_freed(result, program)


def test_a_program_that_replaces_new(tracer, build):
    program = build("programs/operators.cpp", "-O0", "-DREPLACES_NEW", "-w")
    result = tracer.run(program)
    assert by_function(result, program, "bytes_out")["malloc"] == 3000 * (26 + 36)
    assert_all_is_freed(result, program)


def test_a_plug_in_of_a_c_program_keeps_its_own_new(tracer, build):
    plug_in = build("programs/operators.cpp", "-O0", "-DREPLACES_NEW", "-w", "-shared", "-fPIC")
    result = tracer.run(build("programs/loader.c"), plug_in)
    assert by_function(result, plug_in, "bytes_out")["malloc"] == 3000 * (26 + 36)


def test_a_malloc_in_the_program_is_left_alone(tracer, build):
    program = build("programs/containers.cpp", "-fno-builtin", "-x", "c", OWN_MALLOC, "-x", "none")
    result = tracer.run(program, 1000)
    assert result.stdout == run(program, 1000).stdout
    assert "containers has a malloc of its own" in result.stderr
    assert by_function(result, program, "bytes_out") == {"mmap": 1 << 28}
    result.check()


def test_a_library_that_cannot_tell_the_size_of_its_blocks(tracer, build):
    require_plain_build()
    library = build("programs/own_malloc.c", "-fno-builtin", "-shared", "-fPIC", name="libown.so")
    program = build("programs/containers.cpp", "-fno-builtin")
    over_libc = tracer.run(program, 1000)
    result = tracer.run(program, 1000, env={"LD_PRELOAD": library})
    assert result.stdout == over_libc.stdout
    assert "libown.so has no malloc_usable_size" in result.stderr
    counts = "SELECT allocations, allocated_bytes FROM processes"
    assert result.query(counts) == over_libc.query(counts)
    assert not any(name.startswith(("pthread_mutex", "mmap")) for name in result.totals())


def test_a_sanitizer_that_makes_folders_while_it_starts(tracer, build):
    program = build("programs/faulty.c", "-O0", "-fsanitize=address")
    env = {"ASAN_OPTIONS": f"log_path={tracer.cwd}/logs/report"}
    tracer.run(program, env=env, status=run(program, env=env, status=None).returncode)


@pytest.mark.parametrize("sanitizer, finding", [("address", "detected memory leaks"),
                                                ("thread", "lock-order-inversion")])
def test_a_sanitizer_reports_what_it_does_untraced(tracer, build, sanitizer, finding):
    def essence(report):
        return re.findall(r"^SUMMARY: .*|^ +#1 .*work .*faulty\.c:\d+",
                          re.sub(r"0x[0-9a-f]+", "", report), re.MULTILINE)

    program = build("programs/faulty.c", "-O0", f"-fsanitize={sanitizer}")
    to_stderr = {"ASAN_OPTIONS": None}
    untraced = run(program, env=to_stderr, status=None)
    if finding not in untraced.stderr:
        pytest.skip(f"the sanitizer does not work here: {untraced.stderr[:200]}")
    result = tracer.run(program, env=to_stderr, status=untraced.returncode)
    assert essence(result.stderr) == essence(untraced.stderr) != []
    assert "not recorded" in result.stderr
    assert result.query("SELECT count(*) FROM threads WHERE kind != 'main'") == [(2,)]
