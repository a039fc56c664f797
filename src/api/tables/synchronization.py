"""Waiting for a variable, ordering and completion, and locks."""

from .elements import FORTRAN_DEFAULT, FORTRAN_INTEGER, LONG, SIGNED, WATCHABLE
from .model import Family, Row

_ONE = "TYPE *ivar, int cmp, TYPE cmp_value"


def _watch(returns: str, name: str, parameters: str) -> Row:
    return Row(f"{returns} shmem_TYPENAME_{name}({parameters})", over=WATCHABLE, generic=True,
               volatile=True)


def _watch_many(returns: str, name: str, output: str = "") -> tuple[Row, Row]:
    """The row that compares an array with one value, and the one that takes a value for each."""
    parameters = f"TYPE *ivars, size_t nelems, {output}const int *status, int cmp"
    return (
        _watch(returns, name, f"{parameters}, TYPE cmp_value"),
        _watch(returns, f"{name}_vector", f"{parameters}, const TYPE *cmp_values"),
    )


_UNTIL = _watch("void", "wait_until", _ONE)
_WHILE_EQUAL = Row("void shmem_TYPENAME_wait(TYPE *ivar, TYPE cmp_value)", SIGNED, volatile=True,
                   replaced_by=_UNTIL.name)
_FENCE = Row("void shmem_fence(void)", context=True)
_QUIET = Row("void shmem_quiet(void)", context=True)


def _locks(variable: str) -> tuple[Row, ...]:
    return tuple(Row(f"{head}_lock({variable} *lock)", volatile=True)
                 for head in ("void shmem_set", "int shmem_test", "void shmem_clear"))


WAIT = Family(
    name="shmem_wait_until",
    activity="wait",
    summary="wait for another PE to change a variable",
    rows=(
        _UNTIL,
        _watch("int", "test", _ONE),
        Row(f"void shmem_wait_until({_ONE})", LONG, volatile=True, replaced_by=_UNTIL.name),
        _WHILE_EQUAL,
        _WHILE_EQUAL.renamed("shmem_wait", LONG),
    ),
    description="""
    `shmem_wait_until` returns once the caller's own copy of the symmetric variable *ivar* stands
    in the relation *cmp* to *cmp_value*. The relations are `SHMEM_CMP_EQ`, `SHMEM_CMP_NE`,
    `SHMEM_CMP_GT`, `SHMEM_CMP_GE`, `SHMEM_CMP_LT` and `SHMEM_CMP_LE`, with the variable on the
    left. `shmem_test` makes the comparison once. `shmem_wait` waits until the two differ.

    The other PE should change the variable with an atomic routine. Data that it put before a
    fence that precedes the change is readable when the wait ends. *ivar* may be `volatile`, but
    need not be.
    """,
    returns="`shmem_test` returns 1 if the relation holds, and 0 if not.",
    see_also=("shmem_wait_until_all", "shmem_put_signal", "shmem_atomic_swap", "shmem_quiet"),
    fortran=(
        _UNTIL.for_elements(FORTRAN_INTEGER),
        _WHILE_EQUAL.for_elements(FORTRAN_INTEGER),
        _UNTIL.renamed("shmem_wait_until", FORTRAN_DEFAULT),
        _WHILE_EQUAL.renamed("shmem_wait", FORTRAN_DEFAULT),
    ),
)

WAIT_MANY = Family(
    name="shmem_wait_until_all",
    activity="wait",
    summary="wait for all, any or some of an array of variables",
    rows=(
        *_watch_many("void", "wait_until_all"),
        *_watch_many("size_t", "wait_until_any"),
        *_watch_many("size_t", "wait_until_some", "size_t *indices, "),
        *_watch_many("int", "test_all"),
        *_watch_many("size_t", "test_any"),
        *_watch_many("size_t", "test_some", "size_t *indices, "),
    ),
    description="""
    These apply the comparison of `shmem_wait_until` to the *nelems* elements of the caller's copy
    of the symmetric array *ivars*. The `_vector` forms compare each element with its own entry of
    *cmp_values*. An element is skipped if its entry in *status* is non-zero; a null *status* skips
    none.

    An `_all` wait ends when every element has passed, and an `_any` or `_some` wait when one has.
    The `_some` forms list the elements that pass in *indices*, which has room for *nelems*. A wait
    with no element to watch returns at once. The tests look once and never wait.

    The `short` and `unsigned short` forms are an extension.
    """,
    returns="""
    The `_any` forms give a passing element's index, or `SIZE_MAX` if there is none.
    The `_some` forms return how many indices they stored. The `_all` tests return 1 unless a
    watched element fails, and then 0.
    """,
    see_also=("shmem_wait_until",),
)

QUIET = Family(
    name="shmem_quiet",
    summary="order and complete operations",
    rows=(
        _FENCE,
        _QUIET,
        Row("void shmem_pe_quiet(const int *target_pes, size_t npes)", context=True),
    ),
    description="""
    `shmem_fence` orders: each PE receives the puts, atomic updates and signals that the caller
    sent it before the fence ahead of those sent after. It promises nothing about when they arrive,
    about the order between different PEs, or about non-blocking gets.

    `shmem_quiet` completes: when it returns, everything that the caller started has taken effect,
    and the buffers of its non-blocking operations are the program's again. `shmem_pe_quiet` does
    that for operations aimed at the *npes* PEs listed in *target_pes*.

    Each acts on one context and involves no call by another PE. `SHMEM_CTX_INVALID` is ignored.
    """,
    see_also=("shmem_put", "shmem_barrier_all", "shmem_ctx_create"),
    fortran=(_FENCE, _QUIET),
)

LOCK = Family(
    name="shmem_set_lock",
    activity="wait",
    summary="let one PE at a time into a critical section",
    rows=_locks("long"),
    description="""
    A lock is a symmetric `long` that starts as 0 on every PE and is then touched only by these
    routines. `shmem_set_lock` waits for it; PEs get it in the order in which they asked.
    `shmem_test_lock` takes it only if it is free. `shmem_clear_lock` completes the caller's
    operations on the default context and then releases it, so the next holder sees them.

    A lock is held by a PE, not by a thread, and its holder must not take it again.

    In Fortran a lock is a default `INTEGER`, and serves a job of up to 32,767 PEs. C and Fortran
    cannot share one.
    """,
    returns="`shmem_test_lock` returns 0 if it took the lock, and 1 if the lock was held.",
    see_also=("shmem_atomic_swap", "shmem_quiet"),
    fortran=_locks("int"),
)

FAMILIES = (WAIT, WAIT_MANY, QUIET, LOCK)
