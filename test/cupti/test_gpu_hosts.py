"""The GPUs' place in the system tree."""

import shlex


def test_the_gpu_of_a_host_without_events(cuda, tracer, two_nodes):
    program = str(cuda.program("examples/cuda/copies.cu"))
    elsewhere = [*two_nodes.unshare, "sh", "-c", 'hostname other && "$0"', program]
    without_events = [str(tracer.program("trace-run")), "--mode", "profile", *elsewhere]
    result = tracer.run("sh", "-c", f'"$0"; {shlex.join(without_events)}', program,
                        env=cuda.variables("gpus=2"))
    assert result.query("SELECT count(*) FROM nodes WHERE name = 'other'") == [(1,)]
    result.check()
