"""What a sampled result says, read without trace-report."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from harness.sources import line_ending_in

PROGRAMS = Path(__file__).with_name("programs")
OPTIMISED = ("-O2", "-fomit-frame-pointer")


class Frame(NamedTuple):
    name: str
    line: int | None
    inlined: bool
    module: str | None  # None for a traced call


def line_of(source, remark):
    return line_ending_in(PROGRAMS / source, remark)


def by_path(result, column, rank=None):
    """One column of path_totals, summed by the frames of its path, outermost first."""
    nodes = {row[0]: row[1:] for row in result.query("""
        SELECT paths.id, parent, coalesce(routines.name, functions.name), paths.source_line,
               inlined, module
        FROM paths LEFT JOIN routines ON routines.id = routine
        LEFT JOIN functions ON functions.id = function""")}
    paths = {None: ()}
    for node, (parent, *frame) in sorted(nodes.items()):
        paths[node] = (*paths[parent], Frame(*frame))
    sums = Counter()
    for node, value in result.query(f"""
            SELECT path, {column} FROM path_totals JOIN threads ON threads.id = thread
            JOIN processes ON processes.id = process WHERE ?1 IS NULL OR rank = ?1""", rank):
        sums[paths[node]] += value
    return +sums


def under(sums, *names):
    """The sum of the paths in which functions of these names call each other directly."""
    wanted = ";".join(["", *names, ""])
    return sum(value for path, value in sums.items()
               if wanted in ";".join(["", *(frame.name for frame in path), ""]))


def rooted_share(result, within=None):
    """Of all samples, or of those with this function on their stack."""
    samples = Counter({path: count for path, count in by_path(result, "samples").items()
                       if within is None or within in (frame.name for frame in path)})
    return 1 - under(samples, "[cut off]") / samples.total()


def check_unwind_distances(trace):
    """Replays the records as OTF2 defines them. Returns how often each function was entered."""
    entered, stacks, open_calls = Counter(), {}, {}
    for event in trace.select("Enter", "Leave", "Sample"):
        before = stacks.get(event.location, ())
        calls = open_calls.setdefault(event.location, [])
        path = trace.path_of(event.context)
        if event.record == "Leave":
            assert path == calls.pop() == before[:len(path)]
            stacks[event.location] = path[:-1]
            continue
        kept = len(path) - (event.unwindDistance - 1)
        assert 0 <= kept <= len(path) - (event.record == "Enter"), event
        assert path[:kept] == before[:kept], (before, path, event.unwindDistance)
        assert not calls or (kept >= len(calls[-1]) and path[:len(calls[-1])] == calls[-1])
        entered.update(path[kept:])
        if event.record == "Enter":
            calls.append(path)
        stacks[event.location] = path
    return entered
