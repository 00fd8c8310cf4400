"""What earlier releases have stored opens whole.

Each archive holds results of test/output/programs/laps.c on two ranks, in every state that a user
may have kept, and beside each the output of that release's `trace-report calls --format json`.
From version 2 on there are also results of programs/marked.c. make_archive.py makes an archive.
"""

import json
import tarfile
from pathlib import Path

import pytest

ARCHIVES = sorted(Path(__file__).parent.glob("version-*.tar.xz"))
# Whether each must be sound in full, or only as far as a killed run can be.
STATES = {"merged": True, "parts": True, "window": True, "killed": False, "profile-only": None}


def name_of(archive):
    return archive.name.partition(".")[0]


def merged_and_compared(tracer, archive, state):
    with tarfile.open(archive) as stored:
        stored.extractall(tracer.cwd)
    result = tracer.merge(tracer.cwd / state)
    expected = json.loads((tracer.cwd / f"{state}.json").read_text())
    rows = {row["name"]: row for row in tracer.report("calls", result)}
    assert set(rows) == {row["name"] for row in expected}
    for row in expected:
        assert set(row) <= set(rows[row["name"]])
        assert all(rows[row["name"]][key] == row[key] for key in ("calls", "bytes_out", "bytes_in"))
    for report in ("summary", "hotspots", "memory", "files"):
        tracer.tool("trace-report", report, result.folder)
    return result


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("archive", ARCHIVES, ids=name_of)
def test_a_stored_result(tracer, archive, state):
    result = merged_and_compared(tracer, archive, state)
    if STATES[state] is not None:
        matched = result.check(partial=not STATES[state])["messages"]["matched"]
        assert 0 < matched < 3000 if state == "window" else matched == 600


@pytest.mark.parametrize("state", ["marked-journals", "marked-parts"])
@pytest.mark.parametrize("archive", ARCHIVES[1:], ids=name_of)
def test_stored_regions_pauses_and_openmp(tracer, archive, state):
    result = merged_and_compared(tracer, archive, state)
    figures = result.check()
    # Of the ten steps, rank 0 pauses for two, and rank 1 for three others.
    assert figures["messages"]["matched"] == 2 * (10 - 2 - 3)
    steps = (10 - 2) + (10 - 3)
    assert figures["calls"]["step"] == steps
    assert len(result.trace.select("ThreadTeamBegin")) == 2 * steps
    assert len(result.trace.select("ThreadTaskComplete")) == 2 * steps


def test_there_is_an_archive_of_what_this_build_writes(tracer):
    [log] = tracer.run("--no-merge", "sleep", "0").folder.glob("journal/*.log")
    version = int.from_bytes(log.read_bytes()[12:16], "little")
    assert f"version-{version}" in map(name_of, ARCHIVES)
