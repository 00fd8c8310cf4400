"""The ways to start a parallel job."""

import os
import re
import shlex
import shutil
from collections import Counter

import pytest

from harness.commands import Running, require, run
from harness.tracer import Result


@pytest.fixture
def app(build, mpi):
    return build("programs/ranks.c", mpi=mpi)


@pytest.fixture
def open_mpi(mpi):
    if mpi.family != "openmpi":
        pytest.skip("only Open MPI starts its ranks through an agent")
    return mpi


def barriers(result):
    """The number of barriers of each rank, job by job."""
    rows = result.query("""
        SELECT job, sum(calls) FROM totals
        JOIN sites ON sites.id = site JOIN functions ON functions.id = function
        JOIN threads ON threads.id = thread JOIN processes ON processes.id = process
        WHERE functions.name = 'MPI_Barrier' GROUP BY process ORDER BY rank""")
    return [[calls for job, calls in rows if job == each] for each in dict(rows)]


def printed(finished, field):
    column = ["rank", "name", "start", "preload", "via"].index(field)
    return [line.split("|")[column] for line in sorted(finished.stdout.splitlines()) if "|" in line]


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("launcher", ["mpirun", "mpiexec"])
def test_the_ranks_are_traced_and_the_launcher_is_not(tracer, mpi, app, launcher):
    result = tracer.run(mpi.tool(launcher), "-n", "2", app, "3")
    assert barriers(result) == [[3, 3]]
    assert result.query("SELECT program FROM processes") == [("ranks",)] * 2


def test_a_singleton(tracer, app):
    result = tracer.run(app, "3")
    assert barriers(result) == [[3]]
    assert result.query("SELECT program FROM processes") == [("ranks",)]


def test_several_programs_behind_wrappers(tracer, mpi, app):
    wrapper = script(tracer.cwd / "wrapper", '"$@"; exit')
    result = tracer.run(*mpi.launch(1), app, "3", ":", "-n", "1", "env", "VIA=env", app, "3",
                        ":", "-n", "1", wrapper, app, "3")
    assert barriers(result) == [[3, 3, 3]]
    assert printed(result, "via") == ["-", "env", "-"]


def test_an_app_file(tracer, mpi, app):
    (tracer.cwd / "apps").write_text(f"-n 1 {app} 3\n" * 2)
    flag = "--app" if mpi.family == "openmpi" else "-configfile"
    assert barriers(tracer.run(mpi.tool("mpirun"), flag, "apps")) == [[3, 3]]


def test_the_jobs_of_a_script_do_not_mix(tracer, mpi, app):
    first, second = (shlex.join([*mpi.launch(ranks), str(app), str(ranks)]) for ranks in (2, 3))
    # Two mpiruns that start at once can fail to make the session folder that they share.
    text = f"{first}\nTMPDIR=$PWD {second} &\n{first}\nwait"
    result = tracer.run(script(tracer.cwd / "job", text))
    assert sorted(barriers(result)) == [[2, 2], [2, 2], [3, 3, 3]]
    result.check()


def test_preloading_by_hand(tracer, mpi, app):
    run(*mpi.launch(2), app, "3", cwd=tracer.cwd,
        env={"LD_PRELOAD": tracer.library(), "TRACE_RUN_OUTPUT": "by-hand"})
    assert barriers(tracer.merge(tracer.cwd / "by-hand")) == [[3, 3]]


def test_a_program_in_the_working_directory_keeps_its_name(tracer, open_mpi, app):
    shutil.copy(app, tracer.cwd / "local-app")
    command = *open_mpi.launch(2), "local-app", "3"
    result = tracer.run(*command)
    assert barriers(result) == [[3, 3]]
    assert printed(result, "name") == printed(run(*command, cwd=tracer.cwd), "name")


def test_a_program_found_through_the_path_option(tracer, open_mpi, app):
    command = *open_mpi.launch(2), "--path", app.parent, app.name, "3"
    assert barriers(tracer.run(*command)) == [[3, 3]]


def test_spawned_processes_are_a_job_of_their_own(tracer, open_mpi, app):
    assert barriers(tracer.run(*open_mpi.launch(1), app, "3", app)) == [[3], [3, 3]]


@pytest.mark.parametrize("place", ["variable", "command line", "file"])
def test_the_users_own_agent_and_preload_are_kept(tracer, open_mpi, app, place):
    is_new = open_mpi.macro("OMPI_MAJOR_VERSION") >= 5
    prefix, flag, folder, name = (("PRTE", "--prtemca", ".prte", "odls_base_exec_agent") if is_new
                                  else ("OMPI", "--mca", ".openmpi", "orte_fork_agent"))
    agent = f"{require('env')} VIA=agent"
    variables = {f"{prefix}_MCA_{name}": agent} if place == "variable" else {"HOME": tracer.cwd}
    if place == "file":
        (tracer.cwd / folder).mkdir()
        (tracer.cwd / folder / "mca-params.conf").write_text(f"# mine\n{name} = {agent}\n")
    result = tracer.run(*open_mpi.launch(2), *([flag, name, agent] * (place == "command line")),
                        "-x", "LD_PRELOAD=libm.so.6", app, "3", env=variables)
    assert barriers(result) == [[3, 3]]
    assert printed(result, "via") == ["agent"] * 2
    assert [value.split(":")[1:] for value in printed(result, "preload")] == [["libm.so.6"]] * 2


def test_remote_ranks_are_traced_into_a_folder_of_any_name(tracer, two_nodes, mpi, app):
    folder = tracer.cwd / "a 'b' \"$c\",%:d"
    tracer.tool("trace-run", "-o", folder, *two_nodes.launch(mpi, 1), app, "3")
    assert barriers(Result(folder)) == [[3, 3]]
    assert {name for name, in Result(folder).query("SELECT name FROM nodes")} == \
        {two_nodes.local, two_nodes.remote}


def test_an_install_path_with_a_space_and_a_colon(tracer, two_nodes, mpi, app):
    home = tracer.cwd / "my tools: new"
    home.mkdir()
    for part in [*map(tracer.program, ["trace-run", "trace-merge"]),
                 *tracer.library().parent.glob("*trace-run[-.]*")]:
        if part.is_file():
            shutil.copy(part, home)
    run(home / "trace-run", "-o", "out", *two_nodes.launch(mpi, 1), app, "3", cwd=tracer.cwd,
        env={"XDG_CACHE_HOME": tracer.cwd / "cache"})
    assert barriers(Result(tracer.cwd / "out")) == [[3, 3]]


def test_ranks_that_each_run_trace_run_agree_on_a_folder(tracer, mpi, app):
    # The ranks' time zones give them different ideas of the name.
    rank = tracer.program("trace-run"), app, "3"
    finished = run(*mpi.launch(2), "env", "TZ=A-3", *rank, ":", "-n", "2", "env", "TZ=B+5", *rank,
                   cwd=tracer.cwd)
    name, = re.findall(r"trace-merge (\S+)", finished.stderr)
    assert len(set(printed(finished, "start"))) == 1
    assert barriers(tracer.merge(tracer.cwd / name)) == [[3] * 4]
    assert os.listdir(tracer.cwd) == [name]


def test_a_second_job_needs_force_which_acts_once(tracer, mpi, app):
    def job(*arguments, **options):
        return run(*mpi.launch(3), tracer.program("trace-run"), "-o", "out", *arguments,
                   cwd=tracer.cwd, **options)

    job(app, "1")
    refused = job(app, "2", status=None)
    assert refused.returncode != 0 and "out is not empty" in refused.stderr
    job("-f", app, "3")
    assert barriers(tracer.merge(tracer.cwd / "out")) == [[3, 3, 3]]


def test_many_tasks_of_a_step_claim_together_and_stay_their_launchers_children(tracer):
    tracer.tool("trace-run", "-o", "out", "true")
    step = {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 16}
    tasks = [Running(tracer.program("trace-run"), "-f", "-o", "out", "sh", "-c",
                     "echo $PPID $TRACE_RUN_START", cwd=tracer.cwd, env=step | {"SLURM_PROCID": n})
             for n in range(16)]
    ends = []
    for task in tasks:
        with task:
            ends.append(task.wait())
    (line, count), = Counter(end.stdout for end in ends).items()
    assert (int(line.split()[0]), count) == (os.getpid(), 16)
    assert [end.stderr.count("trace-merge out") for end in ends] == [1] + [0] * 15
    assert tracer.merge(tracer.cwd / "out").query("SELECT count(*) FROM processes") == [(16,)]


def test_trace_run_on_both_sides_of_the_launcher_makes_one_result(tracer, mpi, app):
    result = tracer.run(*mpi.launch(2), tracer.program("trace-run"), app, "3")
    assert barriers(result) == [[3, 3]]
    assert os.listdir(tracer.cwd) == [result.folder.name]
