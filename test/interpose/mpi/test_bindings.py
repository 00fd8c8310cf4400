"""Each call is recorded once, under its C name, whatever lies between the program and MPI."""

import re
import sys
from pathlib import Path

import pytest

from harness.commands import require, run

PROGRAMS = Path(__file__).with_name("programs")
# Programs look these up to learn whether there is an MPI at all.
NOT_WRAPPED = {"MPI_Initialized", "MPI_Finalized"}


def assert_calls_of_the_bindings_program(result):
    assert result.stdout == "sum 3\n"
    expected = {"MPI_Comm_split": 2, "MPI_Irecv": 2, "MPI_Isend": 2, "MPI_Waitall": 2,
                "MPI_Send": 1, "MPI_Recv": 1, "MPI_Allreduce": 2, "MPI_Comm_free": 2,
                "MPI_Finalize": 2}
    for counted in (result.totals(), result.trace.calls()):
        assert {name: counted[name] for name in expected} == expected
    assert result.check()["messages"] == {"matched": 3, "bytes": 32, "unmatched": 0}
    assert [(event.process, event.sender, event.msgTag, event.communicator.groups)
            for event in result.trace.select("MpiIrecv")] == [(0, 0, 7, ((1, 0),)),
                                                              (1, 1, 7, ((1, 0),))]
    in_place = result.trace.select("MpiCollectiveEnd", collectiveOp="ALLREDUCE")
    assert [(event.sizeSent, event.sizeReceived) for event in in_place] == [(12, 12)] * 2


@pytest.mark.parametrize("binding", ["MPIF_H", "USE_MODULE", "USE_F08"])
def test_fortran(mpi, build, tracer, binding):
    program = build("programs/bindings.F90", f"-D{binding}", "-fallow-argument-mismatch", mpi=mpi)
    result = tracer.run(*mpi.launch(2), program)
    assert_calls_of_the_bindings_program(result)
    # What the binding asks of MPI on its own account is not the program's doing.
    assert [name for name in result.totals() if re.search("_(f2c|c2f)$", name)] == []


def test_mpi4py(mpi, tracer):
    pytest.importorskip("mpi4py")
    if mpi.name != "openmpi":
        pytest.skip("Debian's mpi4py is built for its Open MPI")
    assert_calls_of_the_bindings_program(
        tracer.run(*mpi.launch(2), sys.executable, PROGRAMS / "bindings.py"))


@pytest.mark.parametrize("how", ["compiled in", "linked", "preloaded"])
def test_another_pmpi_tool_still_sees_its_calls(mpi, build, tracer, how):
    tool = build("programs/pmpi_tool.c", "-shared", "-fPIC", mpi=mpi, name="libtool.so")
    extra = {"compiled in": [PROGRAMS / "pmpi_tool.c"], "linked": [tool], "preloaded": []}[how]
    result = tracer.run(*mpi.launch(2), build("programs/ring.c", *extra, mpi=mpi), 3,
                        env={"LD_PRELOAD": tool if how == "preloaded" else None})
    assert result.stdout.count("the tool saw 3 barriers") == 2
    assert result.totals()["MPI_Barrier"] == result.check()["collectives"]["BARRIER"] == 6
    assert result.totals()["MPI_Finalize"] == 2


def test_a_program_without_mpi_finds_none(build, tracer):
    assert tracer.run(build("programs/probes_for_mpi.c")).stdout == "weak: 0 0\ndlsym: 0 0\n"


@pytest.mark.parametrize("apis", ["all", "none"])
@pytest.mark.parametrize("way", ["linked", "loaded"])
def test_a_program_finds_only_the_functions_of_its_own_mpi(mpi, build, tracer, way, apis):
    source = "programs/optional_functions.c"
    command = [build(source, mpi=mpi)] if way == "linked" else [
        build(source, "-DHOST"), build(source, "-shared", "-fPIC", mpi=mpi, name="plugin.so")]
    untraced = run(*command).stdout
    assert "MPI_Send 1 1" in untraced
    assert tracer.run("-t", apis, *command).stdout == untraced


def test_an_unknown_mpi_is_passed_through_with_a_warning(build, tracer):
    library = build("programs/unknown_mpi.c", "-DLIBRARY", "-shared", "-fPIC", name="libmpi.so")
    program = build("programs/unknown_mpi.c", library)
    result = tracer.run("-q", program)
    assert result.stdout == run(program).stdout
    assert "MPI" in result.stderr


def exported_functions(library):
    lines = run(require("nm"), "-D", "--defined-only", library).stdout.splitlines()
    return {name.partition("@")[0] for _, kind, name in map(str.split, lines) if kind in "TWi"}


def test_every_function_of_the_mpi_library_is_wrapped(mpi, build, tracer):
    needed = run("ldd", build("programs/ring.c", mpi=mpi)).stdout
    library = re.search(r"=> (\S+/libmpi(ch)?\.so\S*)", needed)[1]
    # Names in capitals are predefined callbacks, such as MPI_COMM_DUP_FN, and Fortran's.
    functions = {name for name in exported_functions(library)
                 if re.fullmatch(r"MPI_\w+", name) and not name.isupper()}
    assert len(functions) > 300
    assert functions - exported_functions(tracer.library()) == NOT_WRAPPED
