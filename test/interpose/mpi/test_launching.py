"""However a job is started, all its ranks are in the trace, and nothing of the launcher."""

import shlex

import pytest

from harness.commands import run


@pytest.fixture
def ring(mpi, build):
    return build("programs/ring.c", mpi=mpi)


def assert_ring(result, ranks, laps=1):
    figures = result.check()
    assert figures["ranks"] == ranks
    assert figures["messages"] == {"matched": ranks * laps, "bytes": 4 * ranks * laps,
                                   "unmatched": 0}
    assert result.query("SELECT rank, program, ending, exit_status FROM processes ORDER BY 1") == [
        (rank, "ring", "exit", 0) for rank in range(ranks)]


@pytest.mark.parametrize("launcher", ["mpirun", "mpiexec"])
def test_launcher(mpi, ring, tracer, launcher):
    result = tracer.run(mpi.tool(launcher), "-n", 2, ring)
    assert result.stdout == "2 ranks, token 1\n"
    assert_ring(result, 2)


def test_several_programs_on_one_command_line(mpi, ring, tracer):
    assert_ring(tracer.run(*mpi.launch(1), ring, ":", "-n", 2, ring), 3)


def test_app_file(mpi, ring, tracer):
    (tracer.cwd / "apps").write_text(f"-n 1 {ring}\n-n 2 {ring}\n")
    option = "--app" if mpi.family == "openmpi" else "-configfile"
    assert_ring(tracer.run(mpi.tool("mpiexec"), option, "apps"), 3)


def test_program_in_the_working_folder_by_its_bare_name(mpi, ring, tracer):
    if mpi.family != "openmpi":
        pytest.skip("only Open MPI searches the working folder")
    assert_ring(tracer.run(*mpi.launch(2), ring.name, cwd=ring.parent), 2)


def test_env_in_front_of_the_program(mpi, ring, tracer):
    assert_ring(tracer.run(*mpi.launch(2), "env", "NAME=value", ring), 2)


def test_wrapper_script_that_stays_the_parent(mpi, ring, tracer):
    result = tracer.run(*mpi.launch(2), "sh", "-c", '"$0"; true', ring)
    assert result.check()["messages"]["matched"] == 2
    assert result.query("SELECT program FROM processes WHERE rank NOT NULL") == [("ring",)] * 2


def test_singleton(ring, tracer):
    assert_ring(tracer.run(ring), 1)


def test_trace_run_in_front_of_each_rank(mpi, ring, tracer):
    folder = tracer.new_folder()
    run(*mpi.launch(2), tracer.program("trace-run"), "-o", folder, ring, cwd=tracer.cwd)
    assert_ring(tracer.merge(folder), 2)


def test_preloaded_by_hand(mpi, ring, tracer):
    folder = tracer.new_folder()
    run(*mpi.launch(2), ring, cwd=tracer.cwd,
        env={"LD_PRELOAD": tracer.library(), "TRACE_RUN_OUTPUT": folder})
    assert_ring(tracer.merge(folder), 2)


@pytest.mark.parametrize("separator", [";", "&"], ids=["in turn", "at once"])
def test_jobs_of_one_script_do_not_mix(mpi, ring, tracer, separator):
    first, second = (shlex.join([*mpi.launch(2), str(ring), laps]) for laps in ("3", "5"))
    # Two mpiruns that start at once can fail to make the session folder that they share.
    result = tracer.run("sh", "-c", f"mkdir a b; TMPDIR=$PWD/a {first} {separator} "
                                    f"TMPDIR=$PWD/b {second}; wait")
    assert result.check()["messages"] == {"matched": 16, "bytes": 64, "unmatched": 0}
    ranks = result.query("SELECT rank, job, job_rank FROM processes WHERE rank NOT NULL ORDER BY 1")
    assert ranks == [(0, 0, 0), (1, 0, 1), (2, 1, 0), (3, 1, 1)]
    assert {(event.process, event.communicator.groups) for event in result.trace.select("MpiSend")
            } == {(0, ((0, 1),)), (1, ((0, 1),)), (2, ((2, 3),)), (3, ((2, 3),))}


def test_ranks_option_gives_events_for_some_and_totals_for_all(mpi, ring, tracer):
    result = tracer.run("--ranks", "0,2", *mpi.launch(3), ring, 4)
    assert result.check(partial=True)["messages"]["matched"] == 4  # from rank 2 to rank 0
    assert [result.trace.calls(process=rank)["MPI_Barrier"] for rank in range(3)] == [4, 0, 4]
    assert [result.totals(rank=rank)["MPI_Barrier"] for rank in range(3)] == [4, 4, 4]
    assert result.totals("bytes_out", rank=1)["MPI_Sendrecv_replace"] == 16


def test_ranks_option_that_names_no_rank_is_explained(any_mpi, build, tracer):
    ring = build("programs/ring.c", mpi=any_mpi)
    result = tracer.run("--ranks", "2-7", *any_mpi.launch(2), ring, 4)
    assert result.stderr.count("--ranks names no rank of this job") == 1
    assert result.totals()["MPI_Barrier"] == 8


def test_profile_mode_gives_totals_alone(mpi, ring, tracer):
    result = tracer.run("--mode", "profile", *mpi.launch(2), ring, 4)
    assert not result.anchor.exists()
    assert result.totals()["MPI_Sendrecv_replace"] == 8
    assert result.totals("bytes_in")["MPI_Sendrecv_replace"] == 32


def test_spawned_processes_are_a_further_job(mpi, build, tracer):
    command = [*mpi.launch(1), build("programs/spawn.c", mpi=mpi)]
    if run(*command, status=None, limit_s=30).returncode != 0:
        pytest.skip(f"{mpi.name} cannot spawn here, even untraced")
    result = tracer.run(*command)
    assert result.stdout == "3 processes\n"
    assert result.query("SELECT job, job_rank FROM processes ORDER BY rank") == [
        (0, 0), (1, 0), (1, 1)]
    # Between jobs there are calls and bytes, but no message records.
    assert result.check()["messages"] == {"matched": 3, "bytes": 12, "unmatched": 0}
    assert result.totals("bytes_out")["MPI_Send"] == result.totals("bytes_in")["MPI_Recv"] == 12
