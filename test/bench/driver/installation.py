"""How to compile and launch with one OpenSHMEM installation."""

import atexit
import dataclasses
import os
import pathlib
import shutil
import tempfile
from typing import Mapping, Optional, Sequence

from . import process

COMPILE_LIMIT_SECONDS = 300

# What Open MPI needs. Other libraries ignore these, and the caller's environment overrides them.
PEER_SETTINGS = {
    # A user namespace makes every user root.
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    # Without this, version 4 crashes in shmem_finalize.
    "OMPI_MCA_memory": "^patcher",
    # More PEs than cores, in the words of versions 4 and 5.
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    # The wrapper from conda-forge otherwise looks for conda's own compiler.
    "OSHMEM_CC": "gcc",
}


@dataclasses.dataclass(frozen=True, eq=False)
class Installation:
    name: str
    prefix: pathlib.Path
    settings: Mapping[str, str]
    launcher_arguments: Sequence[str] = ()
    two_hosts: bool = False
    # For --bind-to. Without it, PEs on one host are bound as their launcher sees fit.
    binding: Optional[str] = None

    @property
    def is_weft(self) -> bool:
        """A peer may be another build of Weft."""
        return (self.prefix / "bin" / "oshinfo").exists()

    @property
    def inline_flags(self) -> Sequence[str]:
        return ["-finline-shmem"] if self.is_weft else []

    @property
    def beyond_standard(self) -> str:
        """The file of program/beyond that it can build."""
        if self.is_weft:
            return "weft.c"
        return "mpi.c" if (self.prefix / "bin" / "ompi_info").exists() else "none.c"

    def compile(self, sources: Sequence[object], output: pathlib.Path) -> None:
        command = [self._tool("oshcc"), "-std=gnu11", "-O2", *map(str, sources), "-o", str(output)]
        ended = process.run(command, self.settings, COMPILE_LIMIT_SECONDS)
        if ended.status != 0:
            raise ValueError(f"{self.name} cannot compile the benchmark:\n{ended.errors}")

    def launch(self, pes: int, command: Sequence[str], limit: float) -> process.Ended:
        launcher = [self._launcher(), "-np", str(pes), *self.launcher_arguments]
        if self.two_hosts:
            # Each test host has a processor of its own, which its launcher must not second-guess.
            launcher += ["-H", f"hosta:{pes // 2},hostb:{pes // 2}", "--bind-to", "none"]
            launcher += [word for name in self.settings for word in ("-x", name)]
        elif self.binding:
            launcher += ["--bind-to", self.binding]
        return process.run([*launcher, *command], self.settings, limit)

    def _launcher(self) -> str:
        return self._tool("oshrun")

    def _tool(self, name: str) -> str:
        path = self.prefix.absolute() / "bin" / name
        if not os.access(path, os.X_OK):
            raise ValueError(f"{self.name} has no {path}")
        return str(path)


def peer(name: str, prefix: str, two_hosts: bool, binding: Optional[str]) -> Installation:
    settings = {key: os.environ.get(key, value) for key, value in PEER_SETTINGS.items()}
    # Open MPI names its files after the user, and in a user namespace would meet the real root's.
    settings["TMPDIR"] = tempfile.mkdtemp(prefix="weft-peer-")
    atexit.register(shutil.rmtree, settings["TMPDIR"], ignore_errors=True)
    if two_hosts:
        settings["UCX_TLS"] = "tcp,sm,self"
    return Installation(name, pathlib.Path(prefix).expanduser(), settings, (), two_hosts, binding)
