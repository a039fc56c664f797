"""One installation's build of the benchmark, and what it has measured so far."""

import collections
import contextlib
import os
import pathlib
import re
import sys
import tempfile
from typing import NamedTuple, Optional, Sequence

from .installation import Installation
from .process import Ended, busy_loops
from .rows import COPY_FLOOR, FLOOR, HELLO, Application, Row

SOURCE = pathlib.Path(__file__).resolve().parents[3]
PROGRAM = SOURCE / "test" / "bench" / "program"
EXAMPLES = SOURCE / "examples"


class Times(NamedTuple):
    """A kernel's answer, in nanoseconds for one operation."""

    mean: float
    median: float
    tail: float


class Contender:
    def __init__(self, installation: Installation, budget: float, limit: int, takes_floors: bool):
        self.name = installation.name
        self.nanoseconds: dict[Row, list[float]] = collections.defaultdict(list)
        # For each time of a swept row, the 99th percentile of the same laps.
        self.tails: dict[Row, list[float]] = collections.defaultdict(list)
        # For each of a row's times, the floor taken just before it, if there is one.
        self.floors: dict[Row, list[float]] = collections.defaultdict(list)
        # "crash", "hang" or "wrong". A row that has failed is not run again.
        self.failures: dict[Row, str] = {}
        self.ended_badly = False

        self._installation = installation
        self._budget = budget
        self._limit = limit
        self._takes_floors = takes_floors
        self._directory = tempfile.TemporaryDirectory(prefix="weft-bench-")
        self._programs: dict[tuple[object, ...], str] = {}
        floors = PROGRAM / "floors"
        floor = ([floors / "tcp.c", floors / "fabric.c", "-lfabric"]
                 if takes_floors and installation.two_hosts else [floors / "memory.c"])
        self._kernel_sources = [*sorted(PROGRAM.glob("*.c")), *floor]

    def measure(self, rows: Sequence[Row]) -> None:
        """Adds one time to each of these rows, which have the same number of PEs."""
        rows = [row for row in rows
                if row not in self.failures and (self._takes_floors or row not in COPY_FLOOR)]
        for row in rows:
            if row.application:
                self._time_application(row, row.application)
            elif row == HELLO:
                self._time_job(row, [self._program(EXAMPLES / "hello.c")],
                               [f"Hello from PE {pe} of {row.pes}\n" for pe in range(row.pes)])

        def kind(row: Row) -> tuple[bool, ...]:
            return row.is_inline, row.is_extension, row.has_busy_loops

        for each in sorted({kind(row) for row in rows if row.kernel}):
            waiting = [row for row in rows if row.kernel and kind(row) == each]
            with busy_loops() if waiting[0].has_busy_loops else contextlib.nullcontext():
                while waiting:
                    waiting = self._run_kernels(waiting)

    def spins_through_time_slices(self, row: Row) -> bool:
        """Whether a peer's time would show only that it keeps a processor which others need."""
        is_crowded = row.pes > (os.cpu_count() or 1)
        return row.has_busy_loops or (is_crowded and self._installation.two_hosts)

    def _program(self, *arguments: object) -> str:
        """Compiles on first use."""
        if arguments not in self._programs:
            output = pathlib.Path(self._directory.name) / f"program-{len(self._programs)}"
            self._installation.compile(arguments, output)
            self._programs[arguments] = str(output)
        return self._programs[arguments]

    def _run_kernels(self, rows: list[Row]) -> list[Row]:
        """Runs the rows in one job. If one of them ends the job, returns those after it."""
        steps = [step for row in rows for step in self._steps(row)]
        flags = self._installation.inline_flags if rows[0].is_inline else ()
        beyond = self._installation.beyond_standard if rows[0].is_extension else "none.c"
        kernels = self._program(*self._kernel_sources, PROGRAM / "beyond" / beyond, *flags)
        heap = max(row.heap for row in rows)
        command = [kernels, str(self._budget), str(self._limit), str(heap)]
        command += [word for step in steps for word in (step.kernel, step.memory, str(step.size))]
        ended = self._installation.launch(rows[0].pes, command, self._limit * (len(steps) + 2))

        answers = re.findall(r"^bench: ([\d. ]+|unavailable)$", ended.output, re.MULTILINE)
        times = [None if answer == "unavailable" else Times(*map(float, answer.split()))
                 for answer in answers]
        for index, row in enumerate(rows):
            count = len(self._steps(row))
            if len(times) < count:
                self._fail(row, diagnose(ended), ended)
                return rows[index + 1:]
            self._record(row, times[count - 1], floor=times[0] if count > 1 else None)
            del times[:count]
        if ended.status != 0:
            self.ended_badly = True
            self._complain(f"{diagnose(ended)} after the last row", ended)
        return []

    def _steps(self, row: Row) -> list[Row]:
        has_floor = row.is_round_trip if self._installation.two_hosts else row.has_floor
        return [FLOOR, row] if has_floor and self._takes_floors else [row]

    def _record(self, row: Row, times: Optional[Times], floor: Optional[Times]) -> None:
        if times is None:
            return
        self.nanoseconds[row].append(times.median if row.is_swept else times.mean)
        if row.is_swept:
            self.tails[row].append(times.tail)
        if floor is not None:
            self.floors[row].append(floor.mean)

    def _time_application(self, row: Row, application: Application) -> None:
        work = application.work(self._budget, self._installation.two_hosts)
        # Where a library's stubs happen to push the hot loop changes its time by up to a quarter.
        program = self._program(EXAMPLES / application.file, *application.flags,
                                "-falign-loops=64", "-lm")
        self._time_job(row, [program, str(work)], [application.verdict])

    def _time_job(self, row: Row, command: Sequence[str], must_print: Sequence[str]) -> None:
        """Times a whole job from outside, launcher and all."""
        ended = self._installation.launch(row.pes, command, self._limit)
        if ended.status != 0 or ended.timed_out:
            self._fail(row, diagnose(ended), ended)
        elif not all(text in ended.output for text in must_print):
            self._fail(row, "wrong", ended)
        else:
            self.nanoseconds[row].append(ended.seconds * 1e9)

    def _fail(self, row: Row, kind: str, ended: Ended) -> None:
        self.failures[row] = kind
        self._complain(f"{kind} in row {row.name}", ended)

    def _complain(self, what: str, ended: Ended) -> None:
        print(f"{self.name}: {what} (status {ended.status})", file=sys.stderr)
        for line in ended.errors.splitlines()[:10]:
            print(f"  | {line}", file=sys.stderr)


def diagnose(ended: Ended) -> str:
    if "bench: wrong" in ended.output:
        return "wrong"
    return "hang" if ended.timed_out or "bench: hang" in ended.output else "crash"
