"""Tiny OTF2 traces, written down call by call. Times are in milliseconds."""

import sqlite3
from contextlib import closing, contextmanager

import pytest

from harness.commands import ROOT
from harness.tracer import Result

otf2 = pytest.importorskip("otf2", reason="OTF2's bindings are missing (python3-otf2)")
MS = 1_000_000
NO_ROOT = 2**32 - 1


class Thread:
    """One location. Each method writes a whole call, and returns the thread."""

    def __init__(self, sketch, location):
        self.sketch, self.location = sketch, location
        self.events = sketch.archive.event_writer_from_location(location)

    def _write(self, record, time, *fields, **options):
        getattr(self.events, record)(round(time * self.sketch.tick_ns), *fields, **options)

    def call(self, name, start, end, first=(), last=(), enter=None, leave=None):
        """`first` and `last` are records at its start and end; `enter` and `leave`, attributes."""
        region = self.sketch.region(name)
        self._write("enter", start, region, attributes=self.sketch.attributes(enter))
        for time, records in ((start, first), (end, last)):
            for record, *fields in records:
                self._write(record, time, *fields)
        self._write("leave", end, region, attributes=self.sketch.attributes(leave))
        return self

    @contextmanager
    def inside(self, name, start, end):
        self._write("enter", start, self.sketch.region(name))
        yield self
        self._write("leave", end, self.sketch.region(name))

    def _envelope(self, peer, tag=0, size=8, comm=None):
        return peer, comm or self.sketch.world, tag, size

    def send(self, start, end, to, **message):
        return self.call("MPI_Send", start, end, [("mpi_send", *self._envelope(to, **message))])

    def recv(self, start, end, source, name="MPI_Recv", **message):
        return self.call(name, start, end, last=[("mpi_recv", *self._envelope(source, **message))])

    def sendrecv(self, start, end, to, source):
        return self.call("MPI_Sendrecv", start, end, [("mpi_send", *self._envelope(to))],
                         [("mpi_recv", *self._envelope(source))])

    def isend(self, time, to, request, **message):
        return self.call("MPI_Isend", time, time,
                         [("mpi_isend", *self._envelope(to, **message), request)])

    def irecv(self, time, request):
        return self.call("MPI_Irecv", time, time, last=[("mpi_irecv_request", request)])

    def wait(self, start, end, received=None, sent=(), cancelled=(), name="MPI_Waitall"):
        """`received` has the source of each request."""
        return self.call(name, start, end, last=[
            *(("mpi_irecv", *self._envelope(source), request)
              for request, source in (received or {}).items()),
            *(("mpi_isend_complete", request) for request in sent),
            *(("mpi_request_cancelled", request) for request in cancelled)])

    def collective(self, name, start, end, root=NO_ROOT, size=8, comm=None):
        size = 0 if name == "Barrier" else size
        return self.call(f"MPI_{name}", start, end, [("mpi_collective_begin",)], [
            ("mpi_collective_end", getattr(otf2.CollectiveOp, name.upper()),
             comm or self.sketch.world, root, size, size)])

    def sample(self, time, *frames):
        """Stands for a millisecond. Each frame, the outermost first, is a name and a module."""
        definitions, context = self.sketch.definitions, None
        for name, module in frames:
            region = definitions.region(name, description=module, paradigm=otf2.Paradigm.SAMPLING)
            context = definitions.calling_context(region, None, context)
        timer = definitions.interrupt_generator(
            "timer", exponent=-3, period=1)
        self._write("calling_context_sample", time, context, 1, timer)
        return self

    def polls(self, start, end, count, inside):
        return self.call("MPI_Test", start, end,
                         enter={"folded calls": count, "time in calls": round(inside * MS)})


class Sketch:
    def __init__(self, archive, ranks, tick_ns):
        self.archive, self.definitions, self.tick_ns = archive, archive.definitions, tick_ns
        node = self.definitions.system_tree_node("node0", class_name="node")
        self.groups = [self.definitions.location_group(f"MPI Rank {rank}", system_tree_parent=node)
                       for rank in range(ranks)]
        self.ranks = [self.thread(rank, "Master thread") for rank in range(ranks)]
        self.definitions.group("", group_type=otf2.GroupType.COMM_LOCATIONS,
                               paradigm=otf2.Paradigm.MPI,
                               members=[rank.location for rank in self.ranks])
        self.world = self.comm(range(ranks), "MPI_COMM_WORLD")

    def thread(self, rank, name, kind=otf2.LocationType.CPU_THREAD):
        return Thread(self, self.definitions.location(name, type=kind, group=self.groups[rank]))

    def comm(self, ranks, name="part"):
        return self.definitions.comm(name, group=self.definitions.group(
            name, group_type=otf2.GroupType.COMM_GROUP, paradigm=otf2.Paradigm.MPI,
            members=list(ranks)))

    def region(self, name):
        paradigm = (otf2.Paradigm.MPI if name.startswith("MPI_") else
                    otf2.Paradigm.CUDA if name.startswith("cuda") else otf2.Paradigm.USER)
        return self.definitions.region(name, paradigm=paradigm)

    def attributes(self, values):
        return {self.definitions.attribute(name, type=otf2.Type.UINT64): value
                for name, value in (values or {}).items()}


@contextmanager
def sketch(tracer, ranks, tick_ns=MS):
    """Gives a Sketch; its `result` can be read once the block has ended."""
    folder = tracer.new_folder()
    with otf2.writer.open(str(folder), timer_resolution=10**9,
                          chunk_size_definitions=256 * 1024,
                          chunk_size_events=256 * 1024) as archive:
        made = Sketch(archive, ranks, tick_ns)
        made.result = Result(folder)
        yield made


def add_profile(result, ranks, length, sql="", apis="all"):
    """Gives a sketch the profile of a run of that length. A main thread's id is its rank."""
    with closing(sqlite3.connect(result.folder / "profile.sqlite")) as database:
        database.executescript("PRAGMA synchronous = OFF;"
                               + (ROOT / "support/profile_schema.sql").read_text())
        end = length * MS
        database.execute("INSERT INTO run VALUES ('0', 'trace', ?, 0, ?, 0)", (apis, end))
        database.execute("INSERT INTO nodes VALUES (0, 'node0', 'counter', 0, 0, NULL)")
        for rank in range(ranks):
            database.execute("""
                INSERT INTO processes (id, rank, job, node, pid, parent_pid, program, command,
                                       start_ns, end_ns, ending, finalized)
                VALUES (?1, ?1, 0, 0, 0, 0, 'app', 'app', 0, ?2, 'exit', 1)""", (rank, end))
            database.execute("INSERT INTO threads VALUES (?1, ?1, 0, 'main', '', ?1, 0, ?2)",
                             (rank, end))
        database.executescript(sql)


def pick(rows, *keys):
    """Some columns of a report, with times in milliseconds."""
    def value(row, key):
        return row[key] / MS if key.endswith("_ns") and row[key] is not None else row[key]
    return [tuple(value(row, key) for key in keys) for row in rows]
