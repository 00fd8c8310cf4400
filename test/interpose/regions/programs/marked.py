import trace_run


@trace_run.region("outer")
def main():
    with trace_run.region("inner"):  # the place
        trace_run.counter("level", 2)
    trace_run.pause()
    trace_run.counter("level", 3)
    trace_run.resume()


main()
