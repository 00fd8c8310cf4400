"""Two nodes on one machine: the second is a set of namespaces behind a stand-in for ssh."""

import os
import shlex
import socket
from pathlib import Path

import pytest

from .commands import MPI_ENVIRONMENT, require, run

REMOTE = "second-node"


class TwoNodes:
    local, remote = socket.gethostname(), REMOTE

    def __init__(self, folder, compiler):
        self.agent, self.compiler = folder / "remote-shell", compiler
        self.unshare = [require("unshare"), *([] if os.geteuid() == 0 else ["--map-root-user"]),
                        "--uts", "--mount", "--time", "--fork"]
        tried = run(*self.unshare, "hostname", REMOTE, status=None)
        if tried.returncode != 0:
            pytest.skip(f"namespaces are not permitted here: {tried.stderr.strip()}")

    def launch(self, mpi, ranks_per_node, monotonic_shift_s=0, hidden=None, variables=None):
        """The words before a program that start it on both nodes, the local ranks first.

        As under ssh, the second node inherits nothing; it has `variables` of its own. Its monotonic
        clock is ahead by the shift, and it finds the folder `hidden` empty and read-only.
        """
        self._write_agent(monotonic_shift_s, hidden, variables or {})
        hosts = f"localhost:{ranks_per_node},{REMOTE}:{ranks_per_node}"
        launch = mpi.launch(2 * ranks_per_node)
        if mpi.family == "mpich":
            return [*launch, "-launcher", "rsh", "-launcher-exec", self.agent, "-hosts", hosts,
                    "-localhost", "127.0.0.1",
                    # Over UCX's TCP, MPICH 4.0 often hangs in MPI_Finalize.
                    "-genv", "UCX_TLS", "sysv,self"]
        if mpi.macro("OMPI_MAJOR_VERSION") >= 5:
            pytest.skip("Open MPI 5 does not reach another node over the loopback interface")
        return [*launch, "--host", hosts, "--mca", "plm_rsh_agent", self.agent,
                "--mca", "btl", "self,tcp", "--mca", "oob_tcp_if_include", "lo",
                "--mca", "if_base_do_not_resolve", "1", "--mca", "rtc", "^hwloc"]

    def wall_clock(self, shift_s):
        """Variables that put the second node's wall clock ahead."""
        return {"LD_PRELOAD": self.compiler(
            Path(__file__).with_name("shift_wall_clock.c"), "-shared", "-fPIC",
            f"-DSHIFT_S={shift_s}", f'-DNODE="{REMOTE}"', name="libshift-wall-clock.so")}

    def _write_agent(self, monotonic_shift_s, hidden, own):
        variables = MPI_ENVIRONMENT | own | {"PATH": os.environ["PATH"], "HOME": self.agent.parent}
        variables |= {name: value for name, value in os.environ.items() if "SAN_OPTIONS" in name}
        steps = [f"hostname {REMOTE}", 'exec sh -c "$0"']
        if hidden:
            steps.insert(0, shlex.join(["mount", "-t", "tmpfs", "-o", "ro", "none", str(hidden)]))
        command = ["env", "-i", *(f"{name}={value}" for name, value in variables.items()),
                   *self.unshare, f"--monotonic={monotonic_shift_s}",
                   f"--boottime={monotonic_shift_s}", "sh", "-c", " && ".join(steps)]
        self.agent.write_text('#!/bin/sh\n'
                              'while [ "${1#-}" != "$1" ]; do shift; done\n'
                              'shift # the host\n'
                              f'exec {shlex.join(command)} "$*"\n')
        self.agent.chmod(0o755)
