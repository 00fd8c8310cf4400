"""The page of trace-report html, in Chromium, against the values of --format json."""

import random
import shlex
from collections import Counter
from pathlib import Path

import pytest

from harness.sources import line_ending_in
from html_page import HOSTILE, Page, amount, score_p, shown_as
from sketch import MS, add_profile, otf2, sketch


@pytest.fixture
def open_page(browser, tracer):
    yield lambda result, *options: Page(browser, tracer, result, *options)
    assert browser.complaints == []


def section(rows, name):
    return [row for row in rows if row["section"] == name]


def test_following_a_finding_shows_its_worst_case(open_page, browser, tracer, ring):
    summary = tracer.report("summary", ring)
    finding = section(summary, "findings")[0]
    page = open_page(ring)
    assert page.texts("#findings .words")[0].startswith(finding["text"])
    parallel = next(row for row in section(summary, "efficiency") if row["name"] == "parallel")
    assert page.texts("#efficiencies dd")[0] == f"{100 * parallel['value']:.0f}%"

    whole = page.span()
    browser("click", "#findings li:first-child a")
    start, end = page.window() or (0, whole)
    worst = finding["worst_start_ns"], finding["worst_end_ns"]
    assert start <= worst[0] < worst[1] <= end
    assert end - start == pytest.approx(min(2 * (worst[1] - worst[0]), whole), rel=0.01)
    across = (sum(worst) / 2 - start) / (end - start)
    waiting = [page.hover_lane(f"Rank {rank}", across)[-1]["title"] for rank in (0, 2)]
    assert waiting == ["MPI_Recv", "MPI_Recv"]
    assert page.hover_lane("Rank 1", across)[-1][""] == "On the critical path"


def test_search_and_tooltips_have_the_calls_of_the_trace(open_page, browser, tracer, ring):
    calls = {row["name"]: row for row in tracer.report("calls", ring)}
    events = tracer.report("trace", ring)
    page = open_page(ring)
    assert page.find("mpi_recv") == calls["MPI_Recv"]["calls"]
    longest = max((row for row in events if (row["event"], row["name"]) == ("leave", "MPI_Recv")),
                  key=lambda row: row["duration_ns"])
    start, end = page.window() or (0, page.span())
    rank, sender = longest["rank"], (longest["rank"] - 1) % 3
    middle = longest["time_ns"] - longest["duration_ns"] / 2
    tip = page.hover_lane(f"Rank {rank}", (middle - start) / (end - start))[-1]
    site, = (row for row in tracer.report("calls", ring, "--sites") if row["name"] == "MPI_Recv")
    assert (tip["title"], tip["Peer"], tip["Source"]) == (
        "MPI_Recv", f"Rank {sender}", f"slow_ring.c:{site['source_line']}")
    assert amount(tip["Duration"]) == shown_as(longest["duration_ns"])
    assert amount(tip["Bytes"]) == shown_as(3000 * (sender + 1))

    # Halfway through a message, its arrow lies halfway between the two lanes.
    sent, received = (next(row["time_ns"] for row in events if (row["event"], row["rank"]) == key)
                      for key in (("send", 1), ("receive", 2)))
    page.show(sent - (received - sent), received + (received - sent))
    plot = page.box("#plot")
    arrow = page.hover(plot["x"] + plot["width"] / 2,
                       (page.lane_y("Rank 1") + page.lane_y("Rank 2")) / 2)[0]
    assert [arrow[key] for key in ("title", "From", "To", "Bytes", "Tag")] == [
        "Message", "Rank 1", "Rank 2", "5.86 KiB", "0"]
    assert amount(arrow["Received after"]) == shown_as(received - sent)

    # A file's name is text, in the timeline and in the tables.
    assert page.find("no such function") == 0
    # By its line: a sample may have met another function with that word in its name.
    source = Path(__file__).with_name("programs") / "slow_ring.c"
    page.find(f"{source.name}:{line_ending_in(source, 'the write')}")
    tip = page.hover_lane("Rank 0")[-1]
    assert (tip["title"], tip["Bytes"]) == ("write", "3.00 MiB") and tip["File"].endswith(HOSTILE)
    assert any(row["path"].endswith(HOSTILE) for row in page.table("files"))
    assert page.run("document.images.length") == 0


def test_wheel_keys_and_dragging_zoom_and_pan(open_page, browser, ring):
    page = open_page(ring)
    whole = page.span()
    plot, y = page.box("#plot"), page.lane_y("Rank 1")
    left, width = plot["x"], plot["width"]
    browser("mouse.move", left + width / 2, y)
    browser("mouse.wheel", 0, -300)
    page.run("new Promise((done) => setInterval(() => location.hash && done(), 20))")
    start, end = page.window()
    assert end - start == shown_as(whole / 1.6**3) == page.span()
    browser("keyboard.press", "d")
    assert page.window() == pytest.approx((start + (end - start) / 5, end + (end - start) / 5))
    browser("mouse.down")
    browser("mouse.move", left + width / 2 + width / 5, y)
    browser("mouse.up")
    assert page.window() == pytest.approx((start, end), abs=(end - start) / 500)
    browser("keyboard.press", "w")
    assert page.span() == shown_as((end - start) / 1.6)
    browser("keyboard.press", "0")
    assert (page.span(), page.window()) == (whole, ())


def test_charts_and_tables_have_the_values_of_the_reports(open_page, browser, tracer, ring):
    page = open_page(ring)
    calls = tracer.report("calls", ring)
    rows = page.table("calls")
    assert [(row["name"], int(row["total_ns"])) for row in rows] == [
        (row["name"], row["total_ns"]) for row in calls[:len(rows)]]
    for is_descending in (True, False):
        browser("click", "th[data-key=calls]")
        assert [int(row["calls"]) for row in page.rows()] == sorted(
            (row["calls"] for row in calls), reverse=is_descending)[:len(rows)]
    assert [int(row["wait_ns"]) for row in page.table("waits")] == [
        row["wait_ns"] for row in tracer.report("waits", ring)]

    heat = page.box("#heat-map")
    for row in tracer.report("matrix", ring):
        x, y = (256 * (row[end] + 0.5) / 3 for end in ("to", "from"))
        tip, = page.hover(heat["x"] + 52 + x, heat["y"] + 36 + y)
        assert tip["title"] == f"Rank {row['from']} to rank {row['to']}"
        assert (int(tip["Messages"]), amount(tip["Bytes"])) == (4, shown_as(row["bytes"]))

    bars = page.box("#rank-bars")
    tip, = page.hover(bars["x"] + 100, bars["y"] + 200)
    assert amount(tip["Waiting in MPI"]) == shown_as(tracer.report("ranks", ring)[0]["waiting_ns"])

    flame = page.box("#flame-graph")
    totals = Counter()
    for row in tracer.report("hotspots", ring):
        totals[row["function"]] += row["total_ns"]
    # Close enough to meet MPI_Recv, however long MPI took to start.
    places = 2 + 2 * max(totals.values()) // totals["MPI_Recv"]
    tips = [page.hover(flame["x"] + (place + 0.5) / places * flame["width"], flame["y"] + 47)
            for place in range(places)]
    assert "MPI_Recv" in [tip["title"] for tip, in filter(None, tips)]
    assert all(amount(tip["Total"]) <= 1.01 * totals[tip["title"]] for tip, in filter(None, tips))

    assert page.texts("#total-names div") == ["Heap", "Written"]
    page.find("MPI_Recv")
    totals = page.box("#totals")
    tip, = page.hover(totals["x"] + totals["width"] / 2, totals["y"] + 15)
    peaks = sum(row["peak_heap_bytes"]
                for row in section(tracer.report("memory", ring), "processes"))
    heap, = (amount(value) for name, value in tip.items() if name.startswith("Peak"))
    assert 3 * 64 * 2**20 <= heap <= 1.01 * peaks


def test_names_are_text_and_calls_nest(open_page, browser, tracer):
    with sketch(tracer, 1) as made:
        with made.ranks[0].inside(HOSTILE, 0, 100) as thread:
            thread.call("inner", 20, 50).polls(60, 90, count=1234, inside=2)
        ranges = made.thread(0, HOSTILE)
        marked = made.definitions.region(f"{HOSTILE}!", source_file="NVTX")
        ranges.events.enter(10 * MS, marked)
        ranges.events.leave(80 * MS, marked)
    page = open_page(made.result)
    assert page.texts("#headings .lane") == ["Rank 0", HOSTILE]
    assert page.hover_lane(f"Rank 0, {HOSTILE}")[-1]["title"] == f"{HOSTILE}!"
    inner = page.hover_lane("Rank 0", 0.3)[-1]
    assert (inner["title"], inner["Within"], inner["Duration"]) == ("inner", HOSTILE, "30.0 ms")
    assert page.hover_lane("Rank 0", 0.7)[-1]["Calls"] == "1,234, which took 2.00 ms"

    browser("click", "#headings button[data-lane='0']")
    plot, y = page.box("#plot"), page.lane_y("Rank 0")
    assert [page.hover(plot["x"] + 0.3 * plot["width"], y + below)[-1]["title"]
            for below in (26, 42)] == [HOSTILE, "inner"]

    flame = page.box("#flame-graph")
    tip, = page.hover(flame["x"] + 5, flame["y"] + 28)
    assert (tip["title"], amount(tip["Total"]), amount(tip["Self"])) == (HOSTILE, 100e6, 68e6)
    assert HOSTILE in [row["name"] for row in page.table("calls")]
    assert page.run("document.images.length") == 0

    light = page.colour("card")
    browser("click", "#theme")
    assert page.colour("card") != light


def test_a_summary_keeps_the_shares_and_names_the_way_to_detail(open_page, browser, tracer):
    """For 6 s a quarter of the time is MPI, in short calls. Then one long call follows."""
    chance = random.Random(8)
    with sketch(tracer, 1) as made:
        with made.ranks[0].inside("main", 0, 8000) as thread:
            for step in range(12_000):
                thread.call("MPI_Bcast", step / 2, step / 2 + chance.uniform(0.1, 0.15))
            thread.call("MPI_Barrier", 6500, 7500)
    page = open_page(made.result, "--max-size", "256K")
    assert page.file.stat().st_size < 256 * 1024
    assert page.text("#notice-kind") == "Summary"
    plot = page.box("#plot")
    top = round(page.lane_y("Rank 0") - plot["y"] - 13.5)
    mpi = page.colour("mpi")
    shares = [page.colours(round(across * plot["width"]), top, 27).count(mpi) / 27
              for across in (0.1, 0.4, 0.7, 0.78, 0.92)]
    assert shares == pytest.approx([0.25, 0.25, 0.25, 0, 1], abs=0.05)
    assert page.hover_lane("Rank 0", 7 / 8)[-1]["Duration"] == "1.00 s"

    page.show(6200 * MS, 7800 * MS)
    assert page.text("#notice-kind") == "Full detail"
    page.show(1000 * MS, 1050 * MS)
    assert page.text("#notice-kind") == "Summary"
    command = shlex.split(page.text("#command"))
    tracer.tool(*command)
    page.open(tracer.cwd / command[-1])
    assert page.texts("#notice") == []
    assert (page.span(), page.find("MPI_Bcast")) == (50 * MS, 100)


def test_many_ranks_fit_and_can_be_reached(open_page, browser, tracer):
    with sketch(tracer, 130) as made:
        for rank, thread in enumerate(made.ranks):
            thread.call("work", 0, 400 if rank == 117 else 10)
            thread.collective("Barrier", 400 if rank == 117 else 10, 401)
    page = open_page(made.result)
    assert page.run("(({scrollHeight, clientHeight}) => scrollHeight - clientHeight)"
                    "(document.querySelector('#lanes'))") == 0
    page.find("work")
    assert page.hover_lane("Rank 117")[-1]["Duration"] == "400 ms"


def test_a_librarys_thread_has_a_lane_only_if_it_does_something(open_page, tracer):
    frame = ("progress", "/lib/libmpi.so")
    with sketch(tracer, 1) as made:
        made.ranks[0].call("work", 0, 100)
        names = "asleep", "spinning", "writing", "the program's"
        threads = [made.thread(0, name).sample(0, frame) for name in names]
        for time in range(1, 100):
            threads[1].sample(time, frame)
        threads[2].call("write", 50, 51)
        for thread in threads:
            thread.sample(100, frame)
    add_profile(made.result, 1, 100, "".join(
        f"INSERT INTO threads VALUES ({number}, 0, 0, '{kind}', '', {number}, 0, {100 * MS});"
        for number, kind in enumerate(["library"] * 3 + ["created"], 1)))
    assert open_page(made.result).texts("#headings .lane")[1:] == list(names[1:])


def test_openmp_has_tables_only_where_it_was_used(open_page, tracer, build):
    page = open_page(tracer.run(build("programs/small_team.c", "-fopenmp")))
    assert [(row["instances"], row["threads"]) for row in page.table("openmp")] == [("1", "2")]
    assert "openmp" not in open_page(tracer.run("sleep", "0.01")).texts("#report-names button")


def test_gpu_streams_and_launches(open_page, browser, tracer):
    with sketch(tracer, 1) as made:
        stream = made.thread(0, "CUDA[0:7]", otf2.LocationType.ACCELERATOR_STREAM)
        made.ranks[0].call("cudaLaunchKernel", 0, 10, enter={"correlation id": 5})
        made.ranks[0].call("cudaDeviceSynchronize", 10, 100)
        stream.call("saxpy", 40, 90, enter={"correlation id": 5, "registers per thread": 32})
    page = open_page(made.result)
    kernel = page.hover_lane("Rank 0, CUDA[0:7]", 0.6)[-1]
    assert (kernel["title"], kernel["Registers per thread"]) == ("saxpy", "32")
    assert page.hover_lane("Rank 0, CUDA[0:7]", 0.1) == []
    plot = page.box("#plot")
    launch, *_ = page.hover(plot["x"] + 0.2 * plot["width"],
                            (page.lane_y("Rank 0") + page.lane_y("Rank 0, CUDA[0:7]")) / 2)
    assert (launch["title"], launch["Began after"]) == ("Launch", "40.0 ms")
    assert "Kernels" in page.texts("#legend li")


@pytest.mark.parametrize("name", ["cloverleaf-cuda", "sampled"])
def test_score_p(open_page, tracer, name):
    result = score_p(name)
    row, = (row for row in tracer.report("calls", result) if row["name"] == "MPI_Allreduce")
    page = open_page(result)
    assert page.find("MPI_Allreduce") == row["calls"]
    tips = [page.hover_lane(f"Rank {rank}")[-1] for rank in (0, 1)]
    assert shown_as(row["max_ns"]) in [
        amount(tip["Duration"]) for tip in tips if tip["title"] == "MPI_Allreduce"]


def test_profile_mode_has_all_but_the_timeline(open_page, tracer):
    result = tracer.run("--mode", "profile", "sleep", "0.01")
    page = open_page(result)
    assert page.texts("#timeline") == []
    assert any("--mode trace" in note for note in page.texts("#notes li"))
    assert page.table("calls")[0]["name"] == tracer.report("calls", result)[0]["name"]


def test_only_an_earlier_page_is_replaced(tracer, ring):
    def html(*options, status=0):
        return tracer.tool("trace-report", "html", ring.folder, *options, status=status).stderr

    for _ in range(2):
        assert f"wrote {ring.folder.name}.html" in html()
    thesis = tracer.cwd / "thesis.html"
    thesis.write_text("<!doctype html>\nyears of work")
    assert "replace it with -f" in html("-o", thesis, status=1)
    assert "cannot write" in html("-o", "missing/page.html", status=1)
    assert "from 256K to 25M" in html("--max-size", "1G", status=2)
    assert thesis.read_text().endswith("years of work")
    assert len(list(tracer.cwd.iterdir())) == 2
