"""The thread that collects GPU work does not get in the program's way."""


def test_the_program_can_change_its_group(cuda, build, tracer):
    program = build("programs/changes_group.c", *cuda.include_flags, cuda.double / "libcuda.so.1")
    assert tracer.run(program, env=cuda.variables()).totals()["CUPTI start-up"] == 1
