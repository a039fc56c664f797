"""The command behind `make bench-coarrays`."""

import argparse
import pathlib
import re
import sys
from typing import Sequence

from . import installation, isolation, process, report, rows
from .contender import PROGRAM, Contender, diagnose
from .installation import Installation
from .rounds import parse_with_common_options, run_rounds
from .rows import MIB, Row

ROWS = [
    Row("assign", "assign one element", "assign"),
    Row("atomic-add", "atomic_add", "atomic_add"),
    Row("read", "read one element", "read"),
    Row("row", "strided row of 254 doubles, then sync images", "row"),
    Row("event", "event round trip", "event"),
    Row("sync-all", "sync all", "sync_all"),
    Row("co-sum", "co_sum of one double", "co_sum"),
    *(Row(f"{way}-{size}MiB", f"contiguous {way} of {size} MiB", way, size * MIB)
      for way in ("put", "get") for size in (1, 16)),
    *(Row(f"component-{way}", f"{way} of a component of 1 MiB", f"component_{way}", MIB)
      for way in ("put", "get")),
]


class Weft(Installation):
    def compile(self, sources: Sequence[object], output: pathlib.Path) -> None:
        _compile(self, [self._tool("oshfort"), *sources], output)


class OpenCoarrays(Installation):
    """Debian's build, on Open MPI."""

    def compile(self, sources: Sequence[object], output: pathlib.Path) -> None:
        _compile(self, [self._tool("gfortran"), *sources, "-lcaf_openmpi"], output)

    def _launcher(self) -> str:
        return self._tool("mpirun.openmpi")


def _compile(owner: Installation, words: Sequence[object], output: pathlib.Path) -> None:
    command = [*map(str, words), "-O2", "-fcoarray=lib", "-o", str(output)]
    ended = process.run(command, owner.settings, installation.COMPILE_LIMIT_SECONDS)
    if ended.status != 0:
        raise ValueError(f"{owner.name} cannot compile the benchmark:\n{ended.errors}")


class CoarrayContender(Contender):
    def _run_kernels(self, rows: list[Row]) -> list[Row]:
        command = [self._program(PROGRAM / "coarrays.f90"), str(self._budget)]
        command += [word for row in rows for word in (row.kernel, str(row.size))]
        ended = self._installation.launch(2, command, self._limit + 4 * self._budget * len(rows))
        answers = re.findall(r"^bench: ([\d.]+)$", ended.output, re.MULTILINE)
        for row, answer in zip(rows, answers):
            self.nanoseconds[row].append(float(answer))
        if len(answers) < len(rows):
            self._fail(rows[len(answers)], diagnose(ended), ended)
        elif ended.status != 0:
            self.ended_badly = True
            self._complain(f"{diagnose(ended)} after the last row", ended)
        return rows[len(answers) + 1:]


def open_coarrays(two_hosts: bool) -> OpenCoarrays:
    peer = installation.peer("OpenCoarrays", "/usr", two_hosts, None)
    # Open MPI's default for one-sided operations does not work over TCP.
    arguments = ["--mca", "osc", "pt2pt"] if two_hosts else []
    return OpenCoarrays(peer.name, peer.prefix, peer.settings, arguments, two_hosts)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench-coarrays", epilog="Rows: " + ", ".join(row.name for row in ROWS),
        description="Times Weft's coarrays against Debian's OpenCoarrays, with two images.")
    parser.add_argument("--alone", action="store_true", help="leave OpenCoarrays out")
    return parse_with_common_options(parser, budget=0.05)


def main() -> int:
    """Fails if Weft does. The peer's failure is a result like any other."""
    options = parse_arguments()
    chosen = rows.select(ROWS, options.rows.split(","))
    this_command = [sys.executable, "-m", f"{__package__}.coarrays", *sys.argv[1:]]
    if options.two_hosts:
        isolation.enter_two_hosts(this_command, is_pinned=True)
    elif not options.alone:
        isolation.enter(this_command)

    runtimes: list[Installation] = [Weft("Weft", options.weft, {}, (), options.two_hosts)]
    if not options.alone:
        runtimes.append(open_coarrays(options.two_hosts))
    weft, *peers = (CoarrayContender(runtime, options.budget, options.limit, takes_floors=False)
                    for runtime in runtimes)
    run_rounds([weft, *peers], chosen, options.rounds)
    print(report.render(chosen, weft, peers))
    return 1 if weft.failures or weft.ended_badly else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (ValueError, OSError) as error:
        sys.exit(f"bench-coarrays: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
