"""What is measured: one row of the report for each entry."""

import dataclasses
import fnmatch
import math
from typing import Optional, Sequence

KIB = 1024
MIB = 1024 * KIB
USUAL_BUDGET = 0.1


@dataclasses.dataclass(frozen=True)
class Application:
    """A program in examples/ that checks its answer, and takes the amount of work as argument."""

    file: str
    verdict: str  # Part of what it prints if the answer is right.
    # With the usual budget, these keep the faster peer busy for a second or two.
    work_on_one_host: int
    work_on_two_hosts: int
    most_work: int = 10**9
    flags: tuple[str, ...] = ()

    def work(self, budget: float, two_hosts: bool) -> int:
        usual = self.work_on_two_hosts if two_hosts else self.work_on_one_host
        return min(math.ceil(usual * budget / USUAL_BUDGET), self.most_work)


@dataclasses.dataclass(frozen=True)
class Row:
    name: str
    title: str
    kernel: str
    size: int = 8
    memory: str = "heap"
    pes: int = 2
    heap: int = 32 * MIB  # What the job must allocate for it.
    # The time depends on which cores the PEs happen to have, so it is also judged against FLOOR.
    has_floor: bool = False
    # Between hosts it is one round trip, and so is judged against FLOOR there.
    is_round_trip: bool = False
    # Weft's kernel is built with -finline-shmem. Another library's is built as for any other row.
    is_inline: bool = False
    # OpenSHMEM 1.4 lacks it. A peer's kernel is built with MPI, and may be unavailable.
    is_extension: bool = False
    # An unrelated process keeps each processor busy.
    has_busy_loops: bool = False
    # The target stays out of the library for up to 2 ms, and a peer simply waits for its return.
    has_absent_target: bool = False
    # It is a cell of the sweep: its time is the median of its laps, and its tail is kept too.
    is_swept: bool = False
    # Timed from outside, in place of a kernel.
    application: Optional[Application] = None


FLOOR = Row("floor", "round trip without the library", "ping_pong_floor")
# Timed from outside, so it has no kernel.
HELLO = Row("hello", "whole hello-world job", kernel="")

ROWS = [
    Row("put", "stream of 8-byte puts, heap", "put_stream"),
    Row("put-global", "stream of 8-byte puts, global", "put_stream", memory="global"),
    Row("get", "blocking 8-byte get, heap", "get_blocking", is_round_trip=True),
    Row("get-global", "blocking 8-byte get, global", "get_blocking", memory="global"),
    Row("fetch-add", "fetch-add, heap", "fetch_add", is_round_trip=True),
    Row("fetch-add-global", "fetch-add, global", "fetch_add", memory="global"),
    Row("put-inline", "stream of 8-byte puts, -finline-shmem", "put_stream", is_inline=True),
    Row("get-inline", "blocking 8-byte get, -finline-shmem", "get_blocking", is_inline=True),
    Row("fetch-add-inline", "fetch-add, -finline-shmem", "fetch_add", is_inline=True),
    Row("put-quiet", "put, then quiet", "put_quiet", is_round_trip=True),
    Row("ping-pong", "ping-pong round trip", "ping_pong", has_floor=True, is_round_trip=True),
    *(Row(name, title, kernel, has_floor=True, is_round_trip=True, is_extension=True)
      for name, title, kernel in (
          ("put-signal", "put with signal, round trip", "signal_round_trip"),
          ("put-notify", "notified put, round trip", "notice_round_trip"),
          ("message", "8-byte message, round trip (peers: MPI)", "message_round_trip"))),
    *(Row(name, title, kernel, has_absent_target=True)
      for name, title, kernel in (
          ("get-computing", "get from a PE that computes", "get_from_computing"),
          ("get-rested", "get from a PE that computes after a long wait", "get_from_rested"),
          ("fetch-add-computing", "fetch-add on a PE that computes", "fetch_add_on_computing"),
          ("plain-ping-pong", "ping-pong by polling plain variables", "plain_ping_pong"))),
    Row("random-add", "random atomic add over 32 MiB", "add_random", 32 * MIB),
    Row("random-get", "random 8-byte get_nbi over 32 MiB", "get_random", 32 * MIB),
    Row("strided-put", "strided put of 1,024 longs", "put_strided", 8 * KIB),
    Row("put-1m", "1 MiB put, heap", "put_block", MIB),
    Row("put-1m-global", "1 MiB put, global", "put_block", MIB, memory="global"),
    Row("get-malloc", "256 KiB get into memory from malloc", "get_to_malloc", 256 * KIB),
    Row("barrier", "barrier", "barrier", has_floor=True),
    Row("sum", "sum of one double", "sum", has_floor=True),
    Row("sum-1m", "sum of 1 MiB of doubles", "sum", MIB),
    Row("lock", "contended lock and unlock", "lock", has_floor=True),
    Row("malloc", "shmem_malloc and shmem_free", "allocate", KIB, has_floor=True),
    *(Row(f"{kernel}-{suffix}", f"{kernel} of {label}", kernel, size)
      for kernel in ("broadcast", "fcollect", "alltoall")
      for suffix, label, size in (("8", "8 B", 8), ("8k", "8 KiB", 8 * KIB), ("1m", "1 MiB", MIB))),
    *(Row(name, title, kernel, size, is_extension=True) for name, title, kernel, size in (
        ("call", "16-byte remote call, random add over 32 MiB (peers: atomic)", "call_random",
         32 * MIB),
        ("call-cached", "16-byte remote call, random add over 64 KiB (peers: atomic)",
         "call_random", 64 * KIB),
        ("gather", "gather over 32 MiB, each element (peers: get_nbi)", "gather_random", 32 * MIB),
        *((f"alltoallv-{suffix}", f"alltoallv of about {label} (peers: MPI)", "alltoall_uneven",
           size)
          for suffix, label, size in (("8", "8 B", 8), ("8k", "8 KiB", 8 * KIB),
                                      ("1m", "1 MiB", MIB))),
        ("exchange", "exchange of 256 MiB in all, from private memory (peers: MPI)", "exchange",
         256 * MIB),
        ("file-64", "file write of 64 B (peers: one pwrite)", "write_file", 64),
        ("file-4k", "file write of 4 KiB (peers: one pwrite)", "write_file", 4 * KIB),
        ("file-1m", "file write of 1 MiB (peers: one pwrite)", "write_file", MIB))),
    Row("exchange-puts", "exchange of 256 MiB in all, by plain puts", "exchange_by_puts", 256 * MIB,
        heap=128 * MIB),
    Row("barrier-4pes", "barrier, 4 PEs", "barrier", pes=4),
    Row("barrier-busy", "barrier, 4 PEs, beside busy loops", "barrier", pes=4, has_busy_loops=True),
    Row("barrier-8pes", "barrier, 8 PEs", "barrier", pes=8),
    Row("sum-8pes", "sum of one double, 8 PEs", "sum", pes=8),
    Row("scatter-add", "add to a random word of a random far PE, 8 PEs", "add_scattered", 64 * KIB,
        pes=8),
    HELLO,
    Row("app-random-access", "whole random-access job", kernel="",
        application=Application("random_access.c", "updates arrived", 20_000_000, 200_000)),
    Row("app-bucket-sort", "whole bucket-sort job", kernel="",
        application=Application("bucket_sort.c", "keys is in its place", 500, 400)),
    Row("app-stencil", "whole stencil job, global arrays", kernel="",
        application=Application("heat.c", "Every cell matches", 200_000, 30_000, 300_000)),
    Row("app-stencil-large", "whole stencil job, 128 x 8,192 cells", kernel="",
        application=Application("heat.c", "Every cell matches", 2_000, 2_000, 300_000,
                                flags=("-DROWS=64", "-DCOLUMNS=8192"))),
]


# Powers of two lie on both sides of each of Weft's thresholds.
SWEPT_SIZES = [8, 64, 512, *(KIB << power for power in range(9)), MIB, 4 * MIB, 16 * MIB]
SWEPT_WORK = [
    ("put", "put, then quiet", "put_block"),
    ("get", "blocking get", "get_block"),
    ("burst", "16 put_nbi, then quiet", "put_burst"),
    ("halo", "halo exchange", "halo"),
    ("sum", "sum", "sum"),
    ("broadcast", "broadcast", "broadcast"),
    ("fcollect", "fcollect", "fcollect"),
    ("alltoall", "all-to-all", "alltoall"),
]


def format_size(size: int) -> str:
    unit, name = next(pair for pair in ((MIB, "MiB"), (KIB, "KiB"), (1, "B")) if size >= pair[0])
    return f"{size // unit} {name}"


def sweep_of(name: str, title: str, kernel: str) -> list[Row]:
    """The all-to-all has the most buffers: seven times its block."""
    return [Row(f"{name}-{format_size(size).replace(' ', '')}", title, kernel, size,
                heap=max(8 * size, 32 * MIB), is_swept=True) for size in SWEPT_SIZES]


# Only Weft's job takes this floor: a memcpy on one host, and a bare TCP socket between two.
COPY_FLOOR = sweep_of("floor", "put without the library", "copy_floor")
SWEEP = [row for work in SWEPT_WORK for row in sweep_of(*work)] + COPY_FLOOR


def select(rows: Sequence[Row], patterns: Sequence[str]) -> list[Row]:
    """The rows whose names match any of these shell patterns, in the report's order."""
    names = [row.name for row in rows]
    chosen: set[str] = set()
    for pattern in patterns:
        matches = fnmatch.filter(names, pattern)
        if not matches:
            raise ValueError(f"no row matches '{pattern}'; the rows are {', '.join(names)}")
        chosen.update(matches)
    return [row for row in rows if row.name in chosen]
