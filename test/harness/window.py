"""What --delay and --duration must keep, by a program's own account of when it did what."""

# How far from the wall clock the tracer may place an edge.
BLUR_NS = 2_000_000


def check_window(result):
    """otf2-check's figures. A program that starts so late as to miss its window leaves no trace."""
    if "there are no events, because no call was made" in result.stderr:
        return {"calls": {}, "samples": 0, "duration_s": 0}
    return result.check(partial=True)


def assert_fits_window(count, spans, delay_ms, duration_ms):
    """`count` must take in all spans that lie within the window, and none wholly outside it.

    A span is a line with two readings of timing.h's run_age_ns.
    """
    opens, closes = delay_ms * 10**6, (delay_ms + duration_ms) * 10**6
    times = [tuple(map(int, line.split())) for line in spans]
    within = sum(opens + BLUR_NS < begin and end < closes - BLUR_NS for begin, end in times)
    touching = sum(opens - BLUR_NS < end and begin < closes + BLUR_NS for begin, end in times)
    assert within <= count <= touching
