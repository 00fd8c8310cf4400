"""The fixtures of the end-to-end tests."""

import os
import shutil
from pathlib import Path

import pytest

from harness.compilers import Compiler, known_mpis
from harness.nodes import TwoNodes
from harness.pythons import known_pythons
from harness.tracer import Tracer


@pytest.fixture(scope="session", params=known_mpis(), ids=lambda mpi: mpi.name)
def mpi(request):
    """Each MPI in turn."""
    request.param.tool("mpicc")
    return request.param


@pytest.fixture(scope="session")
def any_mpi():
    """One MPI, for tests in which it makes no difference."""
    installed = (mpi for mpi in known_mpis()
                 if shutil.which(f"{mpi.tool_prefix}mpicc{mpi.tool_suffix}"))
    return next(installed, None) or pytest.skip("no MPI is installed")


@pytest.fixture(scope="session", params=known_pythons())
def python(request):
    """Each Python in turn, as the path of its program."""
    return request.param


@pytest.fixture(scope="session")
def compiler(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    return Compiler((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "programs")


@pytest.fixture(scope="module")
def build(request, compiler):
    """build("programs/ring.c", *flags, mpi=mpi) compiles a file beside the test, once."""
    folder = Path(request.module.__file__).parent
    return lambda source, *flags, **options: compiler(folder / source, *flags, **options)


@pytest.fixture
def tracer(tmp_path):
    """tracer.run(*options, *command) traces a command in the test's own folder."""
    return Tracer(tmp_path)


@pytest.fixture(scope="module")
def module_tracer(tmp_path_factory):
    """The same, for a fixture that shares one result among the tests of a file."""
    return Tracer(tmp_path_factory.mktemp("shared"))


@pytest.fixture
def two_nodes(tmp_path, compiler):
    return TwoNodes(tmp_path, compiler)
