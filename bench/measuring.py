"""What the benchmarks share: running a command under measurement, and printing."""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
MPI_ENVIRONMENT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                   "OMPI_MCA_rmaps_base_oversubscribe": "1"}
# bench/all names a file here, to which the other benchmarks add their figures.
FIGURES_VARIABLE = "BENCH_FIGURES"


@dataclass(frozen=True)
class Usage:
    wall_s: float
    cpu_s: float
    peak_mib: float  # of the largest process; never less than this script's own
    output: str


def measure(*command: object, cwd: str | Path | None = None) -> Usage:
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as log:
        start = time.monotonic()
        child = subprocess.Popen(words, cwd=cwd, env=os.environ | MPI_ENVIRONMENT,
                                 stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        wall_s = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read()
    if child.returncode != 0:
        sys.exit(f"{' '.join(words)} ended with status {child.returncode}\n{output[-2000:]}")
    return Usage(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def number_in(text: str, pattern: str) -> float:
    found = re.search(pattern, text, re.MULTILINE) or sys.exit(f"no {pattern} in\n{text[-2000:]}")
    return float(found[1].replace(",", ""))


def event_bytes(folder: str | Path) -> int:
    return sum(path.stat().st_size for path in Path(folder).rglob("*.evt"))


def add_build_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--build", type=lambda text: Path(text).resolve(),
                        default=CHECKOUT / "build", help="the build folder (default: build)")


def require(parser: argparse.ArgumentParser, *programs: str | Path) -> None:
    for program in programs:
        if not shutil.which(program):
            parser.error(f"{program} is missing; scripts/test installs and builds everything")


def hand_over(name: str, **figures: float) -> None:
    if path := os.environ.get(FIGURES_VARIABLE):
        with open(path, "a") as file:
            print(json.dumps([name, figures]), file=file)


def verdict(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else 'MISSED'}"


def print_table(lines: list[list[str]]) -> None:
    """As Markdown, which reads well on a terminal too."""
    columns = len(lines[0])
    lines = [line + [""] * (columns - len(line)) for line in lines]
    widths = [max(3, *map(len, column)) for column in zip(*lines)]
    is_text = [index in (0, columns - 1) for index in range(columns)]
    lines.insert(1, ["-" * (width - 1) + ("-" if text else ":")
                     for width, text in zip(widths, is_text)])
    for line in lines:
        print("|", " | ".join(cell.ljust(width) if text else cell.rjust(width)
                              for cell, width, text in zip(line, widths, is_text)), "|")
    print(flush=True)


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    mpi = subprocess.run(["mpirun", "--version"], capture_output=True, text=True).stdout
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"Linux {platform.release()}, {''.join(mpi.splitlines()[:1])}, "
            f"load {os.getloadavg()[0]:.1f} at the start")
