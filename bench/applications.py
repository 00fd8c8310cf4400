"""Inputs for Debian's LAMMPS, GROMACS and HPCC. Each function returns the command."""

import re
from pathlib import Path

from measuring import measure


def prepare_lammps(folder: Path, steps: int = 3000) -> list[str]:
    script = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
    (folder / "in.melt").write_text(re.sub(r"(?m)^run\s.*", f"run {steps}", script))
    return ["lmp", "-in", "in.melt", "-log", "none"]


def prepare_gromacs(folder: Path, steps: int = 1500) -> list[str]:
    measure("gmx_mpi", "solvate", "-cs", "spc216.gro", "-box", 4, "-o", "conf.gro", cwd=folder)
    waters = (folder / "conf.gro").read_text().count(" OW")
    (folder / "topol.top").write_text(
        '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n'
        f"[ system ]\nwater\n[ molecules ]\nSOL {waters}\n")
    (folder / "grompp.mdp").write_text(f"nsteps={steps}\ndt=0.002\ncoulombtype=PME\n")
    measure("gmx_mpi", "grompp", cwd=folder)
    return ["gmx_mpi", "-nobackup", "mdrun", "-ntomp", "1", "-notunepme", "-dlb", "no"]


def prepare_hpcc(folder: Path) -> list[str]:
    example = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    (folder / "hpccinf.txt").write_text(re.sub(r"(?m)^\d+( +Ps)", r"1\1", example))
    return ["hpcc"]
