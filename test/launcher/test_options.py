"""Flags, variables and commands that trace-run refuses, and what it hands to those it accepts."""

import os
import re
import shutil
import subprocess

import pytest

from harness.commands import ROOT, run
from harness.tracer import require_plain_build


def variables_of(finished):
    return dict(entry.split("=", 1) for entry in finished.stdout.split("\0") if entry)


def assert_refused(tracer, arguments, status, text, **options):
    before = sorted(tracer.cwd.rglob("*"))
    assert text in tracer.refusal("trace-run", *arguments, status=status, **options)
    assert sorted(tracer.cwd.rglob("*")) == before


def test_the_reference_page_is_current(tracer):
    page = tracer.tool("trace-run", "--help=markdown").stdout
    assert page == (ROOT / "docs/options.md").read_text(), \
        "run: trace-run --help=markdown > docs/options.md"


def test_help_has_every_option_and_fits_a_terminal(tracer):
    text = tracer.tool("trace-run", "--help").stdout
    names = set(re.findall(r"--[a-z-]{4,}|TRACE_RUN_\w+", (ROOT / "docs/options.md").read_text()))
    assert len(names) > 30 and [name for name in names if name not in text] == []
    assert max(map(len, text.splitlines())) < 80
    assert re.fullmatch(r"trace-run \d+\.\d+\.\d+\n", tracer.tool("trace-run", "--version").stdout)


@pytest.mark.parametrize("arguments, text", [
    (["--ouptut", "x", "echo"], "did you mean --output?"),
    (["-output", "x", "echo"], "did you mean --output?"),
    (["-z", "echo"], "unknown option '-z'"),
    (["--mode", "profil", "echo"], "did you mean profile?"),
    (["-t", "mpi,-maloc", "echo"], "did you mean malloc?"),
    (["--stats=maybe", "echo"], "invalid value 'maybe' for --stats"),
    (["--sample-rate", "0", "echo"], "from 1 to 100000"),
    (["--ranks", "3-1", "echo"], "such as 0,4-7"),
    (["--max-size", "\033[2J\n", "echo"], r"'\x1b[2J\n'"),
    (["-o", "", "echo"], "expected a folder"),
    (["-o", "--stats", "echo"], "--output needs a value"),
    (["--filter", "x", "echo"], "cannot read the filter x"),
    (["-o", "x"], "no command"),
    (["-o", "/proc/result", "echo"], "cannot write to /proc/result"),
    (["-o", "/dev/null", "echo"], "is not a folder"),
    (["-o", "x/" * 2000, "echo"], "the limit is"),
])
def test_a_bad_option_is_refused_in_one_line(tracer, arguments, text):
    assert_refused(tracer, arguments, 125, text)


def test_a_bad_variable_is_refused_unless_a_flag_beats_it(tracer):
    bad = {"TRACE_RUN_MODE": "tarce"}
    assert_refused(tracer, ["echo"], 125, "TRACE_RUN_MODE (did you mean trace?)", env=bad)
    assert tracer.run("--mode", "profile", "printenv", *bad, env=bad).stdout == "profile\n"


@pytest.mark.parametrize("command, status, text", [
    ("no-such-command", 127, "command not found"),
    ("", 127, "command not found"),
    ("./missing", 127, "No such file"),
    ("orphan", 127, "did you mean ./orphan?"),
    ("./orphan", 127, r"its interpreter '/bin/sh\r'"),
    ("./data", 126, "chmod +x"),
    ("/tmp", 126, "Is a directory"),
    ("./damaged", 126, "Exec format error"),
])
def test_a_command_that_cannot_run_leaves_nothing(tracer, command, status, text):
    for name, content, mode in [("orphan", b"#!/bin/sh\r\n", 0o755), ("data", b"", 0o644),
                                ("damaged", b"\x7fELF", 0o755)]:
        (tracer.cwd / name).write_bytes(content)
        (tracer.cwd / name).chmod(mode)
    assert_refused(tracer, ["-o", "new/result", command], status, text)


def test_a_script_without_an_interpreter_line_runs_in_the_shell(tracer):
    (tracer.cwd / "job").write_text("echo $1")
    (tracer.cwd / "job").chmod(0o755)
    assert tracer.run("./job", "word").stdout == "word\n"


def test_settings_reach_the_command_as_variables(tracer):
    require_plain_build()
    seen = variables_of(tracer.tool(
        "trace-run", "-fo", "a b", "--delay=2s", "--every-call", "--scratch", ".", "env", "-0",
        env={"LD_PRELOAD": "libm.so.6 libdl.so.2", "ASAN_OPTIONS": "detect_leaks=0"}))
    assert seen["TRACE_RUN_OUTPUT"] == str(tracer.cwd / "a b")
    assert os.path.isabs(seen["TRACE_RUN_SCRATCH"])
    assert (seen["TRACE_RUN_DELAY"], seen["TRACE_RUN_EVERY_CALL"]) == ("2s", "1")
    assert "TRACE_RUN_FORCE_OVERWRITE" not in seen
    ours, *theirs = seen["LD_PRELOAD"].split(":")
    assert os.path.samefile(ours, tracer.library()) and theirs == ["libm.so.6", "libdl.so.2"]
    assert seen["ASAN_OPTIONS"] == "detect_leaks=0:verify_asan_link_order=0"


def test_mode_off_runs_the_command_untouched(tracer):
    off = tracer.tool("trace-run", "--mode", "off", "--stats", "env", "-0")
    assert (off.stdout, off.stderr) == (run("env", "-0", cwd=tracer.cwd).stdout, "")
    assert list(tracer.cwd.iterdir()) == []


def test_asking_by_name_for_a_missing_recorder_gets_a_note(tracer):
    # Beside this copy there is no CUDA module, as in a build without a toolkit.
    for part in (tracer.program("trace-run"), tracer.library()):
        shutil.copy(part, tracer.cwd)
    bare = [tracer.cwd / "trace-run", "--no-merge", "-t"]
    asked = run(*bare, "mpi,cuda", "true", cwd=tracer.cwd).stderr
    assert asked.count("cuda is not recorded: this trace-run was built without a CUDA Toolkit") == 1
    assert "not recorded" not in run(*bare, "all", "true", cwd=tracer.cwd).stderr


def test_a_static_program_is_run_with_a_warning(tracer, build):
    result = tracer.run(build("programs/inheritance.c", "-static"), "x")
    assert "is statically linked" in result.stderr and "argument [x]" in result.stdout


def test_a_setuid_program_is_run_with_a_warning(tracer):
    if os.geteuid() != 0 or os.statvfs(tracer.cwd).f_flag & os.ST_NOSUID:
        pytest.skip("a setuid program of another user cannot be made here")
    program = shutil.copy(shutil.which("id"), tracer.cwd)
    os.chown(program, 1, -1)
    os.chmod(program, 0o4755)
    result = tracer.run(program, "-u")
    assert "is setuid" in result.stderr and result.stdout == "1\n"


def test_a_program_of_another_architecture_is_named_as_such(tracer):
    image = bytearray(open(shutil.which("true"), "rb").read())
    image[18:20] = (0xfefe).to_bytes(2, "little")  # e_machine
    (tracer.cwd / "alien").write_bytes(image)
    (tracer.cwd / "alien").chmod(0o755)
    assert "another architecture" in tracer.run("./alien", status=126).stderr


def test_a_full_standard_output_is_a_failure(tracer):
    with open("/dev/full", "w") as full:
        ended = subprocess.run([tracer.program("trace-run"), "--help"], stdout=full,
                               stderr=subprocess.PIPE, text=True)
    assert ended.returncode == 125 and "No space left" in ended.stderr
