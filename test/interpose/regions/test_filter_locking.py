"""A filter's demangler allocates, and so may have to wait for the program's other threads."""


def test_a_name_is_demangled_while_another_thread_holds_the_allocator(build, tracer):
    (tracer.cwd / "filter").write_text(
        "SCOREP_REGION_NAMES_BEGIN\nEXCLUDE excluded(int)\nSCOREP_REGION_NAMES_END\n")
    program = build("programs/busy_allocator.cpp", "-finstrument-functions", "-Wl,--no-as-needed")
    result = tracer.run("--filter", "filter", program)
    assert result.totals()["excluded(int)"] == 1
    assert "excluded(int)" not in result.check()["calls"]
