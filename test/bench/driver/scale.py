"""The command behind `make bench-scale`: how costs grow with PEs, hosts and requests."""

import pathlib
import statistics
import subprocess
import sys
import tempfile
from typing import Sequence

from . import isolation

PROGRAMS = pathlib.Path(__file__).resolve().parents[1] / "scale"
ROUNDS = 5

Command = Sequence[object]


def print_table(headings: Sequence[str], commands: dict[str, Command]) -> None:
    """Each command prints a row of numbers. They take turns, and the table has the medians."""
    runs: dict[str, list[list[float]]] = {title: [] for title in commands}
    for _ in range(ROUNDS):
        for title, command in commands.items():
            output = subprocess.check_output([str(word) for word in command], timeout=300)
            runs[title].append([float(word) for word in output.split()])
    print("| " + " | ".join(headings) + " |\n|---" + "|--:" * (len(headings) - 1) + "|")
    for title, rows in runs.items():
        cells = [f"{statistics.median(column):,g}" for column in zip(*rows)]
        print("| " + " | ".join([title, *cells]) + " |")
    print(flush=True)


def main(build: pathlib.Path, scratch: pathlib.Path) -> None:
    def job(pes: int, hosts: int, name: str, *arguments: object) -> Command:
        program = scratch / name
        if not program.exists():
            subprocess.run([build / "bin/oshcc", "-O2", PROGRAMS / f"{name}.c", "-o", program],
                           check=True)
        return [build / "bin/oshrun", "-np", pes, "--virtual-hosts", hosts, program, *arguments]

    print_table(["PEs / hosts", "Processor ns for each add", "Adds in a packet", "Most sockets"],
                {f"{pes} / {hosts}": job(pes, hosts, "scatter", hosts)
                 for pes, hosts in ((2, 2), (16, 2), (64, 4), (128, 2))})
    print_table(["Simulated hosts", "ns for each add", "Adds in a message", "MiB"],
                {f"{hosts:,}": [build / "test/bench/simulated_hosts", hosts]
                 for hosts in (1, 100, 1000)})
    for hosts, heading in (1, "One host"), (2, "Virtual hosts"):
        print_table([heading, "ns for each"],
                    {f"{count:,} {kind}": job(2, hosts, "requests", kind, count)
                     for kind, counts in (("messages", (32, 40, 40000)),
                                          ("receives", (5000, 40000)),
                                          ("collectives", (16, 256))) for count in counts})


if __name__ == "__main__":
    isolation.enter([sys.executable, "-m", f"{__package__}.scale", *sys.argv[1:]])
    with tempfile.TemporaryDirectory(prefix="weft-bench-") as folder:
        main(pathlib.Path(sys.argv[1]), pathlib.Path(folder))
