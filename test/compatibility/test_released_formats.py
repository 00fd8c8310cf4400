"""What earlier releases have stored opens whole.

Each archive holds results of test/output/programs/laps.c on two ranks, in every state that a user
may have kept, and beside each the output of that release's `trace-report calls --format json`.
"""

import json
import tarfile
from pathlib import Path

import pytest

ARCHIVES = sorted(Path(__file__).parent.glob("version-*.tar.xz"))
# Whether each must be sound in full, or only as far as a killed run can be.
STATES = {"merged": True, "parts": True, "window": True, "killed": False, "profile-only": None}


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name.partition(".")[0])
def test_a_stored_result(tracer, archive, state):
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
    if STATES[state] is not None:
        matched = result.check(partial=not STATES[state])["messages"]["matched"]
        assert 0 < matched < 3000 if state == "window" else matched == 600
