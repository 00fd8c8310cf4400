"""Running commands under a time limit, in an environment that suits a small shared machine."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TIME_LIMIT_S = int(os.environ.get("TEST_TIME_LIMIT", 120))
# Open MPI's jobs share a folder in TMPDIR, which one may remove while another is starting.
_TEMPORARY = tempfile.TemporaryDirectory(prefix="test-")
MPI_ENVIRONMENT = {
    "TMPDIR": _TEMPORARY.name,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    # Tests run side by side: their ranks must neither share one core nor spin on it.
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    # Otherwise a job that has lost a rank takes two seconds to end.
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    # Looking for network hardware is most of the start-up of a small job.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl_tcp_if_include": "lo",
}
# For a test in which a rank's waiting must take CPU time, or its polls must be quick.
SPINNING = {"OMPI_MCA_mpi_yield_when_idle": "0"}


def environment(changes=None):
    """The tests' environment with `changes`, in which None removes a variable."""
    inherited = {name: value for name, value in os.environ.items()
                 if not name.startswith(("TRACE_RUN_", "SCOREP_"))}
    merged = inherited | MPI_ENVIRONMENT | (changes or {})
    return {name: str(value) for name, value in merged.items() if value is not None}


def require(program):
    """The path of a program. Skips the test if it is not installed."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def wait_until(condition, what, limit_s=TIME_LIMIT_S):
    """Polls `condition` and returns its first true value."""
    deadline = time.monotonic() + limit_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {limit_s} s for {what}"
        time.sleep(0.01)
    return value


@dataclass
class Finished:
    command: list
    returncode: int  # negative for a signal
    stdout: str
    stderr: str

    def __str__(self):
        return (f"{shlex.join(self.command)}\nended with status {self.returncode}\n"
                f"--- stdout\n{self.stdout[-3000:]}\n--- stderr\n{self.stderr[-3000:]}")


class Running:
    """A command in a session of its own. As a context manager, it stops what is left of it."""

    def __init__(self, *command, cwd=None, env=None, stdin="", **popen_options):
        self.command, self.cwd = [str(word) for word in command], cwd
        # Files, not pipes: a child that outlives the command would hold a pipe open.
        self._stdout, self._stderr = (tempfile.TemporaryFile("a+b") for _ in range(2))
        with tempfile.TemporaryFile() as source:
            source.write(stdin.encode())
            source.seek(0)
            self.process = subprocess.Popen(
                self.command, cwd=cwd, env=environment(env), stdin=source, stdout=self._stdout,
                stderr=self._stderr, start_new_session=True, **popen_options)
        self.pid = self.process.pid

    @property
    def stdout(self):
        return self._so_far(self._stdout)

    @property
    def stderr(self):
        return self._so_far(self._stderr)

    def wait(self, limit_s=TIME_LIMIT_S):
        try:
            self.process.wait(limit_s)
        except subprocess.TimeoutExpired:
            self.stop()
            pytest.fail(f"ran past {limit_s} s: {self._finished()}", pytrace=False)
        return self._finished()

    def stop(self):
        for number in (signal.SIGTERM, signal.SIGKILL):  # the first lets mpirun end its ranks
            if self.process.poll() is None:
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(self.pid, number)
                    self.process.wait(10)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self._stdout.close()
        self._stderr.close()

    def _finished(self):
        return Finished(self.command, self.process.returncode, self.stdout, self.stderr)

    @staticmethod
    def _so_far(file):
        size = os.fstat(file.fileno()).st_size
        return os.pread(file.fileno(), size, 0).decode(errors="replace")


def run(*command, status=0, limit_s=TIME_LIMIT_S, **options):
    """Runs a command to its end, which must be `status` unless that is None."""
    with Running(*command, **options) as running:
        finished = running.wait(limit_s)
    assert status is None or finished.returncode == status, str(finished)
    return finished
