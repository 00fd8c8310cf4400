"""The module and the double against what NVIDIA ships, and the check for real GPUs."""

import sys
import tarfile
from pathlib import Path

import pytest

from cuda_tools import describe_toolkit, other_toolkits
from harness.commands import ROOT, run
from harness.tracer import bin_dir


@pytest.mark.parametrize("toolkit", ["", *other_toolkits()])
def test_the_real_cupti_steps_through_the_doubles_buffers(cuda, tracer, toolkit):
    major, folder, *_ = describe_toolkit(toolkit)
    real = Path(folder) / f"libcupti.so.{major}"
    ask = ("import ctypes, sys; version = ctypes.c_uint32(); "
           "ctypes.CDLL(sys.argv[1]).cuptiGetVersion(ctypes.byref(version)); print(version.value)")
    asked = run(sys.executable, "-c", ask, real, status=None)
    if asked.returncode != 0:
        pytest.skip(f"{real} does not run without a driver")
    program = cuda.program("examples/cuda/copies.cu")
    version = f"version={asked.stdout.strip()}"
    own, theirs = (tracer.run(program, env=cuda.variables("gpus=2", version, *more))
                   for more in ([], [f"real={real}"]))
    assert "incomplete" not in theirs.stderr
    totals = "SELECT name, count, total_ns, bytes FROM gpu_totals WHERE gpu NOTNULL ORDER BY 1"
    assert theirs.query(totals) == own.query(totals) and len(own.query(totals)) == 8


@pytest.mark.parametrize("toolkit", other_toolkits() or [None])
def test_the_module_compiles_against_other_toolkits(toolkit):
    if toolkit is None:
        pytest.skip("TEST_CUDA_TOOLKITS names no other toolkit")
    headers = (f"-isystem{folder}" for folder in describe_toolkit(toolkit)[2:])
    run("g++", "-std=c++20", "-fsyntax-only", "-Wall", "-Werror", f"-I{ROOT}", *headers,
        '-DTRACE_RUN_CUPTI_FOLDER=""', *ROOT.glob("cupti/*.cpp"))


@pytest.mark.parametrize("rule, complaint", [
    ("none", None), ("serial", "serialises"), ("misaligned", "not aligned"),
    ("declined", "declined"), ("reentry", "from a callback"), ("destroy", "deadlocks"),
    ("fork", "forked child")])
def test_the_double_enforces_the_contract(cuda, build, rule, complaint):
    program = build("programs/misuse.c", *cuda.include_flags, cuda.double / "libcuda.so.1",
                    cuda.double / "libcupti.so.13")
    finished = run(program, rule, env=cuda.variables("version=26"), status=70 if complaint else 0)
    assert complaint in finished.stderr if complaint else finished.stderr == ""


def test_gpu_check_passes_from_its_pack(cuda, any_mpi, tmp_path):
    for source in ("streams", "copies"):
        examples = cuda.program(f"examples/cuda/{source}.cu").parent
    check = [ROOT / "scripts/gpu-check", "--bin", bin_dir(), "--examples", examples]
    run(*check, "--pack", tmp_path / "pack.tar", env=cuda.variables())
    with tarfile.open(tmp_path / "pack.tar") as pack:
        names = {Path(name).name for name in pack.getnames()}
    assert "libcuda.so.1" not in names and any(name.startswith("libsqlite3") for name in names)
    run("tar", "xf", "pack.tar", cwd=tmp_path)
    packed = tmp_path / "trace-run-gpu-check/gpu-check"
    passed = run(packed, cwd=tmp_path, env=cuda.variables("gpus=2", "backlog"))
    assert " 0 failed" in passed.stdout
    failed = run(packed, cwd=tmp_path, env=cuda.variables("drop=2"), status=1)
    assert "FAILED" in failed.stdout


def test_the_benchmark_prints_both_modes(cuda):
    output = run(sys.executable, ROOT / "bench/gpu", "--build", cuda.double.parents[2], "--repeat",
                 1, "--records", 20_000).stdout
    assert [line.split("|")[1].strip() for line in output.splitlines()[2:]] == ["trace", "profile"]
