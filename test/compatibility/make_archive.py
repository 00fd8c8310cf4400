"""Usage: unshare --uts python3 test/compatibility/make_archive.py VERSION

Makes version-VERSION.tar.xz with the build in TRACE_RUN_BIN and the default MPI. It works as the
host `node` in /tmp/example, so that the results name no other host or folder.
"""

import fcntl
import os
import shutil
import socket
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = Path("/tmp/example")
sys.path += [str(HERE.parent), str(HERE.parent / "output")]

from harness.commands import ROOT, Running, run  # noqa: E402
from harness.tracer import Result, Tracer, bin_dir  # noqa: E402
from jobs import kill_everything, wait_for_laps  # noqa: E402

PROGRAMS = ("trace-run", "trace-run-writer", "trace-merge", "trace-report", "libtrace-run.so")
RESULT_FILES = ("traces", "traces.def", "traces.otf2", "profile.cubex", "profile.sqlite")


def prepare(programs):
    programs.mkdir()
    for file in (*(bin_dir() / name for name in PROGRAMS), ROOT / "api/trace_run.h",
                 HERE / "programs/marked.c", HERE.parent / "output/programs/laps.c"):
        shutil.copy(file, programs)
    for name in "laps", "marked":
        run("mpicc", "-O1", "-g", "-fopenmp", "-I.", f"{name}.c", "-o", name, cwd=programs)
    os.environ.update(TRACE_RUN_BIN=str(programs), HOME=str(WORK), TMPDIR=str(programs))


def remove(folder, names):
    run("rm", "-r", *names, cwd=folder)


def record(programs, stored):
    tracer = Tracer(programs)
    laps, marked = (["mpirun", "-n", "2", f"./{name}"] for name in ("laps", "marked"))

    def store(state, *arguments):
        tracer.tool("trace-run", "-o", stored / state, *arguments)

    with Running(tracer.program("trace-run"), "-o", stored / "killed", *laps, 300, 0, "hang",
                 cwd=programs) as running:
        wait_for_laps(programs, 300)
        kill_everything(running, Result(stored / "killed"))
    store("merged", *laps, 300, 1000)
    store("parts", "--no-merge", *laps, 300, 1000)
    store("window", "--no-merge", "--delay=1.5s", "--duration=0.5s", *laps, 3000, 100_000)
    store("profile-only", "--mode=profile", *laps, 300, 1000)
    store("marked-journals", "--no-merge", "--every-call", *marked)
    # Only a merge makes parts of paused ranks, and it keeps them while the run seems to go on.
    parts = shutil.copytree(stored / "marked-journals", stored / "marked-parts")
    with next(parts.glob("journal/run-*")).open("r+") as marker:
        fcntl.lockf(marker, fcntl.LOCK_EX)
        tracer.merge(parts)
    remove(parts, RESULT_FILES)
    # As the tests will, the merges below must do without the programs.
    remove(programs, ["laps", "marked"])


def describe(state):
    with tempfile.TemporaryDirectory() as folder:
        tracer = Tracer(Path(folder))
        result = tracer.merge(shutil.copytree(state, tracer.cwd / state.name))
        calls = tracer.tool("trace-report", "calls", "--format=json", result.folder)
    state.with_suffix(".json").write_text(calls.stdout)


def main(version):
    if os.readlink("/proc/self/ns/uts") == os.readlink(f"/proc/{os.getppid()}/ns/uts"):
        sys.exit(__doc__)
    socket.sethostname("node")
    programs, stored = WORK / "programs", WORK / "stored"
    WORK.mkdir()
    try:
        prepare(programs)
        record(programs, stored)
        for state in sorted(stored.iterdir()):
            describe(state)
        run("tar", "--create", "--xz", "--sort=name", "--numeric-owner", "--owner=0", "--group=0",
            "--file", HERE / f"version-{version}.tar.xz", *sorted(os.listdir(stored)), cwd=stored)
    finally:
        shutil.rmtree(WORK)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
