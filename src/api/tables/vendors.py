"""The names of Cray's and other vendors' that old programs use most."""

from dataclasses import replace

from .atomics import OLD_ROWS
from .elements import BYTES, LONG, REAL, SHORT, WORDS
from .model import Family, Row


def _with_old_name(row: Row) -> tuple[Row, Row]:
    """Cray's extensions began with shmem_ until the specification reserved that."""
    return row, replace(row.formerly(row.name.replace("shmemx_", "shmem_")), generic=False)


def _transfers(name: str) -> tuple[Row, ...]:
    rest = "size_t nelems, int pe, ..."
    typed = Row(f"void shmemx_TYPENAME_{name}_nb(TYPE *dest, const TYPE *source, {rest})", REAL,
                context=True, generic=True, calls=f"{name}_nbi")
    sized = Row(f"void shmemx_{name}SIZE_nb(void *dest, const void *source, {rest})", WORDS + BYTES,
                context=True, calls=f"{name}_nbi")
    return (*_with_old_name(typed), *_with_old_name(sized),
            sized.formerly(f"shmem_{name}_nb").for_elements(LONG))


NON_BLOCKING = Family(
    name="shmemx_put_nb",
    summary="Cray's names for non-blocking puts and gets",
    header="shmemx.h",
    rows=_transfers("put") + _transfers("get"),
    description="""
    Each is the `_nbi` form of `shmem_put` or `shmem_get` under another name, and is complete after
    the next quiet. `shmem_put_nb` and `shmem_get_nb` move `long` elements.

    Some of Cray's releases take a pointer to a handle after *pe*, and some do not. Weft accepts
    both, and ignores the handle.
    """,
    see_also=("shmem_put", "shmem_get", "shmem_quiet"),
)


def _on_short(row: Row) -> Row:
    return replace(row.renamed(row.name.replace("shmem_TYPENAME", "shmemx_short"), SHORT),
                   generic=False, replaced_by="")


SHORT_ATOMICS = Family(
    name="shmemx_short_swap",
    summary="Cray's atomic operations on 16-bit integers",
    header="shmemx.h",
    rows=tuple(row for old in OLD_ROWS for row in _with_old_name(_on_short(old))),
    description="""
    These do to a `short` what `shmem_atomic_swap` and `shmem_atomic_add` describe: `cswap` is
    `compare_swap`, `fadd` is `fetch_add` and `finc` is `fetch_inc`. They are atomic with each
    other, and leave the neighbouring `short` as it is.

    Between hosts each takes at least two round trips, and none is batched. An `int` is faster.
    """,
    returns="Those that fetch return the value that the object had before.",
    see_also=("shmem_atomic_swap", "shmem_atomic_add"),
)

LOCAL = Family(
    name="shmemx_local_npes",
    summary="find the PEs of this host",
    header="shmemx.h",
    rows=(
        *_with_old_name(Row("int shmemx_local_npes(void)")),
        *_with_old_name(Row("void shmemx_local_pes(int *pes, int npes)")),
        *_with_old_name(Row("void *shmemx_local_ptr(const void *dest, int pe)", calls="ptr")),
    ),
    description="""
    The local PEs are those of `SHMEM_TEAM_SHARED`, the caller among them. `shmemx_local_pes` stores
    their numbers in the job in *pes*, in rising order, and stops after *npes* of them.
    `shmemx_local_ptr` is `shmem_ptr`.
    """,
    returns="`shmemx_local_npes` returns how many local PEs there are.",
    see_also=("shmem_ptr", "shmem_team_my_pe"),
)

_WTIME = Row("double shmemx_wtime(void)")

WTIME = Family(
    name="shmemx_wtime",
    summary="read a clock",
    header="shmemx.h",
    rows=(_WTIME,),
    description="""
    The clock never goes back, and may be read before `shmem_init`. Each host has its own, so only
    the difference between two readings on one host has a meaning.
    """,
    returns="The seconds since some fixed moment.",
    see_also=("shmem_barrier_all",),
    fortran=(_WTIME,),
)

FAMILIES = (NON_BLOCKING, SHORT_ATOMICS, LOCAL, WTIME)
