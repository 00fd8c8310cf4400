"""What trace-merge may clear away, and when."""

import os
import signal

import pytest

from harness.commands import Running, wait_until
from harness.tracer import require_plain_build
from jobs import kill, progress, wait_for_laps


@pytest.mark.parametrize("names", [["journal/paper.tex", "traces/mine.csv"], ["journal/build.log"],
                                   ["ranks/0/summary", "ranks/table"],
                                   ["ranks/table", "profile.sqlite"]], ids=str)
def test_folders_that_only_have_our_names_are_left_alone(tracer, names):
    for name in names:
        (tracer.cwd / name).parent.mkdir(parents=True, exist_ok=True)
        (tracer.cwd / name).write_text("a year of work\n")
    before = sorted(tracer.cwd.rglob("*"))
    refusal = tracer.merge(tracer.cwd, status=None)
    assert sorted(tracer.cwd.rglob("*")) == before
    assert refusal.finished.returncode == 1 and "holds no recording" in refusal.stderr


def test_a_job_that_ends_during_a_merge_keeps_its_parts(any_mpi, build, tracer):
    require_plain_build()
    folder = tracer.new_folder()
    program = build("programs/laps.c", "-w", mpi=any_mpi)
    pause = build("programs/pause_merge.c", "-shared", "-fPIC")
    with Running(*any_mpi.launch(2), tracer.program("trace-run"), "-o", folder, program, 200, 0,
                 "hang", cwd=tracer.cwd) as job:
        wait_for_laps(tracer.cwd, 200)
        with Running(tracer.program("trace-merge"), folder, env={"LD_PRELOAD": pause}) as merge:
            assert os.WIFSTOPPED(os.waitpid(merge.pid, os.WUNTRACED)[1])
            kill(progress(tracer.cwd, rank)[0] for rank in (0, 1))
            job.wait()
            wait_until(lambda: not any(folder.glob("journal/*.log")), "the writers")
            kill([merge.pid], signal.SIGCONT)
            assert "another trace-merge adds the rest" in merge.wait().stderr
    endings = tracer.merge(folder).query("SELECT ending FROM processes WHERE rank NOT NULL")
    assert len(endings) == 2 and ("running",) not in endings
    assert not (folder / "ranks").exists()


def test_a_merge_before_the_first_process_does_not_end_the_run(build, tracer):
    running, result = tracer.start(build("programs/queue.c", "-static"), "sleep", "0.01")
    with running:
        wait_until(lambda: running.stdout, "the command")
        tracer.merge(result.folder)
        (tracer.cwd / "go").touch()
        result.finished = running.wait()
    assert result.query("SELECT program FROM processes") == [("sleep",)]
    assert not (result.folder / "journal").exists()


def test_a_result_with_a_damaged_part_can_be_overwritten(laps, tracer):
    result = tracer.run("--no-merge", *laps(200, 0))
    os.truncate(min(result.folder.glob("ranks/*/summary")), 100)
    tracer.merge(result.folder)
    assert any(result.folder.glob("damaged/*/summary"))
    tracer.tool("trace-run", "-f", "-o", result.folder, "true")
    assert not (result.folder / "damaged").exists()


@pytest.mark.parametrize("words, named", [("-xq", "-x"), ("--quiet -xq", "-x"), ("-qx", "-x"),
                                          ("here -xq", "-x"), ("--fast", "--fast"),
                                          ("--quiet=1", "--quiet=1")])
def test_an_unknown_option_is_named(tracer, words, named):
    assert f": {named} is not an option" in tracer.merge("result", *words.split(), status=2).stderr
