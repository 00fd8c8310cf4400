"""The manuals, and the checks that the build makes."""

import shutil
import sys

import pytest

from harness.commands import ROOT, require, run


@pytest.fixture
def manuals(tracer):
    def make(name):
        page, completion = tracer.cwd / "page", tracer.cwd / "completion"
        run(sys.executable, ROOT / "packaging/manuals.py", tracer.program(name),
            ROOT / "packaging/completion.bash.in", page, completion)
        return page, completion
    return make


@pytest.mark.parametrize("name, entry", [
    ("trace-run", "\\fB\\-o, \\-\\-output DIR\\fR\nWrite the result to DIR"),
    ("trace-merge", "\\fB\\-q, \\-\\-quiet\\fR\nSay only"),
    ("trace-report", "\\fBcalls\\fR\n"),
])
def test_a_manual_page_has_the_options(manuals, name, entry):
    assert entry in manuals(name)[0].read_text()


@pytest.mark.parametrize("line, offered", [
    ("trace-run --ever", "--every-call"),
    ("trace-run -o out --no-m", "--no-merge"),
    ("trace-run ./app --ever", ""),
    ("trace-report cal", "calls"),
    ("trace-report calls --forma", "--format"),
    ("trace-report --top cal", ""),
    ("trace-run --mode p", "profile"),
    ("trace-run --clock = m", "monotonic"),
    ("trace-run -t mpi,pt", "mpi,pthread"),
    ("trace-run --ranks a", ""),
    ("trace-report calls --format j", "json"),
    ("trace-merge --mpi y", "yes"),
    ("trace-report calls --k", ""),
    ("trace-report gpu_span --k", "--kernel"),
    ("trace-report --ta", "--tables"),
])
def test_completion(manuals, tracer, line, offered):
    words = line.split()
    script = (f"source {manuals(words[0])[1]}; COMP_WORDS=({line}); COMP_CWORD={len(words) - 1};"
              f"_{words[0].replace('-', '_')}; echo ${{COMPREPLY[*]}}")
    assert run("bash", "-c", script, cwd=tracer.cwd).stdout.strip() == offered


@pytest.mark.parametrize("name", ["trace-run", "trace-merge", "trace-report"])
def test_all_programs_tell_their_version_alike(tracer, name):
    assert tracer.tool(name, "-V").stdout.startswith(f"{name} 0.")


def test_an_include_against_the_arrows_is_refused(tmp_path):
    for folder in ("packaging", "journal"):
        (tmp_path / folder).mkdir()
    (tmp_path / "journal/bad.cpp").write_text('#include "journal/a.hpp"\n#include "output/b.hpp"\n')
    script = shutil.copy(ROOT / "packaging/boundaries.py", tmp_path / "packaging")
    assert run(sys.executable, script, status=1).stderr == (
        "journal/bad.cpp:2: error: journal/ may not use output/b.hpp\n")


def test_a_library_that_brings_the_cpp_runtime_is_refused(tmp_path):
    (tmp_path / "bad.cpp").write_text("void fail() { throw 1; }")
    run(require("c++"), "-shared", "-fPIC", "bad.cpp", "-o", "bad.so", cwd=tmp_path)
    told = run(sys.executable, ROOT / "packaging/library.py", "nm", "readelf", "bad.so",
               cwd=tmp_path, status=1).stderr
    assert "may not need libstdc++" in told and "may not export _Z4failv" in told
