"""The programs under test, and the result folders that they leave."""

import json
import os
import re
import sqlite3
import sys
from collections import Counter
from contextlib import closing
from functools import cached_property
from itertools import count
from pathlib import Path

import pytest

from .commands import ROOT, Running, require, run

CHECKER = Path(__file__).with_name("otf2-check")


def bin_dir():
    return Path(os.environ.get("TRACE_RUN_BIN") or ROOT / "build").resolve()


def require_plain_build():
    """For a test that preloads a library into trace-run itself."""
    if "libasan" in run("ldd", bin_dir() / "trace-run").stdout:
        pytest.skip("AddressSanitizer's runtime must be the first library, and the only allocator")


def _require_otf2_bindings():
    pytest.importorskip("_otf2", reason=f"{sys.executable} lacks OTF2's bindings (python3-otf2)")


class Result:
    """A result folder. `finished` is the command that made it, with its output."""

    def __init__(self, folder, finished=None):
        self.folder, self.finished = Path(folder), finished
        self.anchor = self.folder / "traces.otf2"

    @property
    def stdout(self):
        return self.finished.stdout

    @property
    def stderr(self):
        return self.finished.stderr

    def check(self, partial=False, tolerated=()):
        """Asserts that the trace is sound, and returns otf2-check's figures."""
        _require_otf2_bindings()
        require("otf2-print")
        assert self.anchor.exists(), f"there is no trace after {self.finished}"
        checked = run(sys.executable, CHECKER, "--json", *(["--partial"] if partial else []),
                      self.anchor, status=None)
        assert checked.stdout, str(checked)
        figures = json.loads(checked.stdout)
        assert [fault for fault in figures["faults"] if fault["kind"] not in tolerated] == []
        return figures

    @cached_property
    def trace(self):
        _require_otf2_bindings()
        from .events import Trace
        assert self.anchor.exists(), f"there is no trace after {self.finished}"
        return Trace(self.anchor)

    def query(self, sql, *parameters):
        """Rows of profile.sqlite, as tuples."""
        profile = self.folder / "profile.sqlite"
        assert profile.exists(), f"there is no profile after {self.finished}"
        with closing(sqlite3.connect(f"{profile.as_uri()}?mode=ro", uri=True)) as database:
            return database.execute(sql, parameters).fetchall()

    def totals(self, column="calls", rank=None):
        """One column of the exact totals, summed by function, for one rank or for all."""
        return Counter(dict(self.query(f"""
            SELECT functions.name, sum(totals.{column}) FROM totals
            JOIN sites ON sites.id = totals.site JOIN functions ON functions.id = sites.function
            JOIN threads ON threads.id = totals.thread
            JOIN processes ON processes.id = threads.process
            WHERE ?1 IS NULL OR processes.rank = ?1 GROUP BY functions.name""", rank)))


class Tracer:
    """Runs the three programs in one working folder."""

    def __init__(self, cwd):
        self.cwd = cwd
        self._numbers = count(1)

    @staticmethod
    def program(name):
        path = bin_dir() / name
        assert path.exists(), f"{path} is missing: build it, or set TRACE_RUN_BIN"
        return path

    @staticmethod
    def library():
        """The injected library, in a build tree or an install."""
        found = [*bin_dir().glob("libtrace-run.so"),
                 *bin_dir().parent.glob("lib*/**/trace-run/libtrace-run.so")]
        assert found, f"there is no libtrace-run.so for {bin_dir()}"
        return found[0]

    def new_folder(self):
        return self.cwd / f"result-{next(self._numbers)}"

    def run(self, *arguments, **options):
        """trace-run -o NEW_FOLDER ARGUMENTS..., with the options of commands.run."""
        folder = self.new_folder()
        return Result(folder, self.tool("trace-run", "-o", folder, *arguments, **options))

    def start(self, *arguments, **options):
        """The same without waiting: the running command, and its result to be."""
        folder = self.new_folder()
        return Running(self.program("trace-run"), "-o", folder, *arguments,
                       **{"cwd": self.cwd} | options), Result(folder)

    def merge(self, folder, *arguments, **options):
        return Result(folder, self.tool("trace-merge", *arguments, folder, **options))

    def report(self, name, result, *arguments):
        """The rows of one of trace-report's reports."""
        return json.loads(self.tool("trace-report", name, "--format", "json", *arguments,
                                    result.folder).stdout)

    def refusal(self, name, *arguments, status=1, **options):
        """The one line with which a program fails, having printed nothing else."""
        finished = self.tool(name, *arguments, status=status, **options)
        assert re.fullmatch(rf"{name}: [^\n]+\n", finished.stderr) and finished.stdout == ""
        return finished.stderr

    def tool(self, name, *arguments, **options):
        return run(self.program(name), *arguments, **{"cwd": self.cwd} | options)
