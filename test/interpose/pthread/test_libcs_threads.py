"""The threads that libc starts for itself, past the wrappers."""


def test_they_leave_nothing_behind(build, tracer):
    result = tracer.run(build("programs/libcs_threads.c", "-lrt"))
    assert int(result.stdout) < 10
    assert result.totals()["aio_read"] == 101
    result.check()
