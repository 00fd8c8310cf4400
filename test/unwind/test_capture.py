"""Stack capture inside a process."""

import sys

import pytest

from harness.commands import run
from unwind_drivers import driver


@pytest.mark.parametrize("scene", ["plain", "short-output", "signals", "coroutine", "private-stack",
                                   "garbage", "damaged-tables", "old-glibc"])
def test_scene(scene):
    assert run(driver("capture-scenes"), scene).stderr == ""


@pytest.mark.parametrize("flags", [(), ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
                                        "-fno-omit-frame-pointer")], ids=["tables", "no-tables"])
def test_samples_reach_the_root_whatever_the_threads_do(build, flags):
    libraries = [build("programs/call_back.c", "-shared", "-fPIC", f"-DFRAME_SIZE={size}", *flags)
                 for size in (300, 900)]
    lines = run(driver("capture-stress"), 1500, *libraries).stdout.splitlines()
    assert len(lines) == 7
    for activity, samples, rooted in map(str.split, lines):
        assert int(rooted) >= 0.98 * int(samples), activity


def test_a_real_programs_stacks_are_those_of_libunwind():
    script = ("import ast, inspect, json, time, zlib\n"
              "while time.process_time() < 1:\n"
              "    zlib.compress(json.dumps(ast.dump(ast.parse(inspect.getsource(ast)))).encode())")
    words = run(sys.executable, "-c", script,
                env={"LD_PRELOAD": driver("libcapture-beside.so")}).stderr.split()
    tally = dict(zip(words[::2], map(int, words[1::2])))
    assert tally["stacks"] >= 50
    assert min(tally["same"], tally["rooted"]) >= 0.98 * tally["stacks"], tally


def test_capture_calls_nothing_that_locks_allocates_or_is_wrapped():
    lines = run("nm", "--undefined-only", driver("../../unwind/libcapture.a")).stdout.splitlines()
    needed = {line.split()[1] for line in lines if line.startswith(" ") and "trace_run" not in line}
    assert needed <= {"_dl_find_object", "_r_debug", "getauxval", "pthread_self",
                      "__libc_stack_end", "_GLOBAL_OFFSET_TABLE_", "memset", "memcpy"}
