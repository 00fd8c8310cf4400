"""Threads and MPI processes share the work of trace-report and trace-merge, and change nothing."""

import hashlib
import os
import re
import resource
import shutil

import pytest

from harness.commands import require, run
from harness.tracer import Result, Tracer

# More than are read in place, and than are scanned turn by turn.
RANKS, STEPS = 140, 6
REPORTS = [["summary", "--tables"], ["waits", "--format=csv"], ["blame", "--format=json"],
           ["critical_path", "--format=csv"], ["matrix", "--ranks=3-90"], ["messages"],
           ["calls", "--sites", "--from=300us"], ["efficiency", "--to=900us"],
           ["trace", "--top=3000"], ["trace", "--format=csv", "--ranks=0,70,139"]]


@pytest.fixture(autouse=True)
def allow_the_leaks_of_mpi(monkeypatch):
    """In a sanitized build. They come from unloaded components, which no suppression can name."""
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")


@pytest.fixture(scope="module")
def journals(module_tracer):
    folder = module_tracer.cwd / "journals"
    module_tracer.tool("bench/make-journals", folder, RANKS, STEPS)
    return folder


def copy_of(journals, tracer, name):
    """Each copy has the same name, in a folder of its own: the closing lines hold it."""
    shutil.copytree(journals, tracer.cwd / name / "result")
    return tracer.cwd / name


@pytest.fixture(scope="module")
def merged(journals, module_tracer):
    place = copy_of(journals, module_tracer, "alone")
    return Result(place / "result", module_tracer.tool("trace-merge", "-j1", "result", cwd=place))


def printed(finished):
    return finished.stdout, finished.stderr


def alone(tracer, *arguments, **options):
    return printed(tracer.tool("trace-report", "-j1", *arguments, **options))


def launched(tracer, launch, *arguments, program="trace-report", **options):
    return run(*launch, Tracer.program(program), *arguments, **{"cwd": tracer.cwd} | options)


def digests(folder):
    """An anchor file holds a random number, and a CUBE profile the time of day."""
    return {str(path.relative_to(folder)): hashlib.sha1(path.read_bytes()).hexdigest()
            if path.suffix not in (".otf2", ".cubex") else None
            for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("report", REPORTS, ids=" ".join)
def test_threads_print_what_one_prints(tracer, merged, report):
    expected = alone(tracer, *report, merged.folder)
    assert expected[0].count("\n") > 2
    assert printed(tracer.tool("trace-report", "--jobs", 2, *report, merged.folder)) == expected
    assert printed(tracer.tool(
        "trace-report", *report, merged.folder, env={"TRACE_RUN_JOBS": 7},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))) == expected


@pytest.mark.parametrize("report", [REPORTS[0], REPORTS[3], REPORTS[8]], ids=" ".join)
def test_processes_print_what_one_prints(tracer, any_mpi, merged, report):
    assert printed(launched(tracer, any_mpi.launch(3), "-j2", *report, merged.folder)) == alone(
        tracer, *report, merged.folder)


@pytest.mark.parametrize("report", [["html"], ["export", "--sqlite"], ["export", "--perfetto"]],
                         ids=" ".join)
def test_processes_write_what_one_writes(tracer, any_mpi, merged, report):
    tracer.tool("trace-report", "-j1", *report, "-o", "one", merged.folder)
    launched(tracer, any_mpi.launch(2), "-j2", *report, "-o", "two", merged.folder)
    assert (tracer.cwd / "one").read_bytes() == (tracer.cwd / "two").read_bytes()


def test_more_processes_than_ranks(tracer, mpi):
    tracer.tool("bench/make-trace", "two", 2, 40_000)
    assert printed(launched(tracer, mpi.launch(3), "compare", "two", "two")) == alone(
        tracer, "compare", "two", "two")


def test_each_node_reads_only_its_own_ranks(tracer, mpi, two_nodes):
    """The ranks' event files lie in two folders, and the second node cannot see the first."""
    tracer.tool("bench/make-trace", "trace", 4, 200_000)
    expected = alone(tracer, "blame", "trace")

    def hide(folder, ranks):
        folder.mkdir()
        for rank in ranks:
            link = tracer.cwd / f"trace/traces/{rank}.evt"
            link.symlink_to(link.rename(folder / link.name))
        return two_nodes.launch(mpi, 1, hidden=folder)

    assert printed(launched(tracer, hide(tracer.cwd / "first", [0, 1]), "blame",
                            "trace")) == expected
    refused = launched(tracer, hide(tracer.cwd / "second", [3]), "blame", "trace", status=1)
    assert refused.stdout == ""
    assert re.findall(r"trace-report: (.*?):", refused.stderr) == ["cannot read trace/traces/3.evt"]


def test_a_node_that_cannot_see_the_trace_is_named(tracer, any_mpi, two_nodes, merged):
    refused = launched(tracer, two_nodes.launch(any_mpi, 1, hidden=merged.folder), merged.folder,
                       status=1)
    assert f"process 1 of 2, on {two_nodes.remote}, cannot read its share" in refused.stderr


def own_lines(finished):
    return re.findall(r"^trace-(?:report|merge): .*\n", finished.stderr, re.MULTILINE)


def test_an_error_is_said_once_and_is_the_same(tracer, any_mpi):
    tracer.tool("bench/make-trace", "trace", 6, 60_000)
    for rank in (3, 5):
        os.truncate(tracer.cwd / f"trace/traces/{rank}.evt", 1000)
    for arguments, status in ((["trace"], 1), (["--top=few", "trace"], 2)):
        refused = launched(tracer, any_mpi.launch(3), *arguments, status=status)
        assert (refused.stdout, *own_lines(refused)) == alone(tracer, *arguments, status=status)


def test_damage_in_the_middle_ends_the_listing_at_the_same_row(tracer):
    tracer.tool("bench/make-trace", "trace", 4, 40_000)
    with open(tracer.cwd / "trace/traces/2.evt", "r+b") as events:
        events.seek(60_000)
        events.write(b"\5" + bytes(8) * 20)
    expected = alone(tracer, "trace", "trace", status=1)
    assert expected[0].count("\n") > 1000 and "2.evt is damaged" in expected[1]
    assert printed(tracer.tool(
        "trace-report", "-j2", "trace", "trace", status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24)))) == expected


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_one_rank_of_a_script_works_alone(tracer, mpi, merged, shell):
    script = '[ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 1 ] || exit 0; "$0" "$1"'
    assert printed(launched(tracer, [*mpi.launch(2), require(shell), "-c", script],
                            merged.folder)) == alone(tracer, merged.folder)


def test_a_wrapper_does_not_hide_the_launcher(tracer, any_mpi):
    version = tracer.tool("trace-report", "--version").stdout
    launch = [*any_mpi.launch(2), require("timeout"), "60"]
    assert launched(tracer, launch, "--version").stdout == version
    assert launched(tracer, launch, "--mpi=no", "--version").stdout == 2 * version


def test_different_commands_work_alone(tracer, any_mpi, merged):
    both = launched(tracer, [*any_mpi.launch(1), Tracer.program("trace-report"), "--version", ":",
                             "-n", "1"], "messages", merged.folder).stdout
    assert "trace-report 0." in both and "Messages" in both


def test_no_mpi_is_loaded_without_peers(tracer, merged):
    variables = {"OMPI_COMM_WORLD_RANK": 1, "OMPI_COMM_WORLD_SIZE": 4, "LD_DEBUG": "files"}
    finished = tracer.tool("trace-report", merged.folder, env=variables)
    assert finished.stdout == alone(tracer, merged.folder)[0] and "libmpi" not in finished.stderr
    refused = tracer.tool("trace-report", "--mpi=/no/libmpi.so", merged.folder, status=1,
                          env=variables | {"LD_DEBUG": None})
    assert "cannot load MPI: /no/libmpi.so" in refused.stderr


def test_two_nodes_merge_as_one_process_does(tracer, mpi, two_nodes, journals, merged):
    place = copy_of(journals, tracer, "shared")
    finished = launched(tracer, two_nodes.launch(mpi, 1), "-j2", "result", program="trace-merge",
                        cwd=place)
    assert printed(finished) == printed(merged.finished)
    assert digests(place / "result") == digests(merged.folder)


def test_the_merge_does_without_a_blind_node(tracer, any_mpi, two_nodes, journals, merged):
    folder = copy_of(journals, tracer, "hidden") / "result"
    finished = launched(tracer, two_nodes.launch(any_mpi, 1, hidden=folder), folder,
                        program="trace-merge")
    assert f"did the share of process 1 of 2, on {two_nodes.remote}" in own_lines(finished)[0]
    assert digests(folder) == digests(merged.folder)
