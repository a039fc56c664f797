"""Atomic operations.

The deprecated names come in every type of their replacements, which is more than the specification
asks: programs written against Sandia OpenSHMEM use them.
"""

from dataclasses import replace

from .elements import (BITWISE_ATOMIC, EXTENDED_ATOMIC, FORTRAN_DEFAULT, FORTRAN_FLOATING,
                       FORTRAN_INTEGER, LONG, SIGNED_BITWISE_ATOMIC, STANDARD_ATOMIC)
from .model import Element, Family, Row

OPERAND = "TYPE *dest, TYPE value"


def update(name: str, parameters: str, over: tuple[Element, ...], operator: str = "") -> Row:
    return Row(f"void shmem_TYPENAME_atomic_{name}({parameters}, int pe)", over, context=True,
               generic=True, calls=operator and "atomic_update", operator=operator)


def fetching(name: str, parameters: str, over: tuple[Element, ...],
             operator: str = "") -> tuple[Row, Row]:
    """The row that returns the old value, and the non-blocking one that stores it."""
    return (
        Row(f"TYPE shmem_TYPENAME_atomic_{name}({parameters}, int pe)", over, context=True,
            generic=True, calls=operator and "atomic_fetch_update", operator=operator),
        Row(f"void shmem_TYPENAME_atomic_{name}_nbi(TYPE *fetch, {parameters}, int pe)", over,
            context=True, generic=True, calls=operator and "atomic_fetch_update_nbi",
            operator=operator),
    )


_SET = update("set", OPERAND, EXTENDED_ATOMIC, "AtomicOp::swap")
_FETCH, _FETCH_NBI = fetching("fetch", "const TYPE *source", EXTENDED_ATOMIC)
_SWAP, _SWAP_NBI = fetching("swap", OPERAND, EXTENDED_ATOMIC, "AtomicOp::swap")
_COMPARE_SWAP, _COMPARE_SWAP_NBI = fetching(
    "compare_swap", "TYPE *dest, TYPE cond, TYPE value", STANDARD_ATOMIC)
_ADD = update("add", OPERAND, STANDARD_ATOMIC, "AtomicOp::add")
_INC = update("inc", "TYPE *dest", STANDARD_ATOMIC)
_FETCH_ADD, _FETCH_ADD_NBI = fetching("fetch_add", OPERAND, STANDARD_ATOMIC, "AtomicOp::add")
_FETCH_INC, _FETCH_INC_NBI = fetching("fetch_inc", "TYPE *dest", STANDARD_ATOMIC)

# The names from before OpenSHMEM 1.4, which Fortran and Cray's 16-bit routines kept.
_OLD_EXCHANGES = (_FETCH.formerly("shmem_TYPENAME_fetch"), _SET.formerly("shmem_TYPENAME_set"),
                  _SWAP.formerly("shmem_TYPENAME_swap"))
_OLD_COMPARE_SWAP = _COMPARE_SWAP.formerly("shmem_TYPENAME_cswap")
_OLD_ADDITIONS = (_ADD.formerly("shmem_TYPENAME_add"), _FETCH_ADD.formerly("shmem_TYPENAME_fadd"),
                  _INC.formerly("shmem_TYPENAME_inc"), _FETCH_INC.formerly("shmem_TYPENAME_finc"))
OLD_ROWS = (*_OLD_EXCHANGES, _OLD_COMPARE_SWAP, *_OLD_ADDITIONS)

# The forms that do not wait, by their old names.
NOT_WAITING = {"add": _ADD, "inc": _INC, "fadd": _FETCH_ADD_NBI, "finc": _FETCH_INC_NBI,
               "swap": _SWAP_NBI, "cswap": _COMPARE_SWAP_NBI}

GUARANTEES = """
    The object is *pe*'s copy of a symmetric variable, aligned to its size. The operation is
    indivisible with respect to other atomic routines of the same type, but not to puts, loads or
    stores. A routine that fetches nothing may return before it takes effect, as a put does. The
    `_nbi` forms store the old value in the local variable *fetch*, which is valid after the next
    quiet on the same context.
    """
OLD_VALUE = "The blocking routines that fetch return the value that the object had before."

SWAP = Family(
    name="shmem_atomic_swap",
    summary="read, write and exchange a variable atomically",
    rows=(
        _FETCH, _FETCH_NBI, _SET, _SWAP, _SWAP_NBI, _COMPARE_SWAP, _COMPARE_SWAP_NBI,
        *_OLD_EXCHANGES, _OLD_COMPARE_SWAP,
        replace(_SWAP.formerly("shmem_swap"), over=LONG, generic=False),
    ),
    description="""
    `shmem_atomic_fetch` reads a variable, `shmem_atomic_set` writes *value* to it, and
    `shmem_atomic_swap` does both in one step. `shmem_atomic_compare_swap` writes only if the
    variable equals *cond*; it succeeded if the old value is *cond*.
    """ + GUARANTEES,
    returns=OLD_VALUE,
    see_also=("shmem_atomic_add", "shmem_atomic_or", "shmem_wait_until", "shmem_set_lock"),
    fortran=(
        *(row.for_elements(FORTRAN_INTEGER + FORTRAN_FLOATING) for row in _OLD_EXCHANGES),
        _OLD_COMPARE_SWAP.for_elements(FORTRAN_INTEGER),
        _SWAP.renamed("shmem_swap", FORTRAN_DEFAULT),
    ),
)

ADD = Family(
    name="shmem_atomic_add",
    summary="add to a variable atomically",
    rows=(_ADD, _FETCH_ADD, _FETCH_ADD_NBI, _INC, _FETCH_INC, _FETCH_INC_NBI, *_OLD_ADDITIONS),
    description="""
    The `add` routines add *value* to *dest*, and the `inc` routines add 1. Those without `fetch`
    in their names need not wait for an answer, so they are the faster ones between hosts.
    """ + GUARANTEES,
    returns=OLD_VALUE,
    see_also=("shmem_atomic_swap", "shmem_atomic_or", "shmem_quiet"),
    fortran=tuple(row.for_elements(FORTRAN_INTEGER) for row in _OLD_ADDITIONS),
)

_BITWISE_TYPES = BITWISE_ATOMIC + SIGNED_BITWISE_ATOMIC

BITWISE = Family(
    name="shmem_atomic_or",
    summary="set, clear and flip bits atomically",
    rows=tuple(row for name in ("and", "or", "xor") for row in (
        update(name, OPERAND, _BITWISE_TYPES, f"AtomicOp::bit_{name}"),
        *fetching(f"fetch_{name}", OPERAND, _BITWISE_TYPES, f"AtomicOp::bit_{name}"),
    )),
    description="""
    These replace *dest* by its bitwise AND, OR or exclusive OR with *value*. The forms on `int`,
    `long` and `long long` are an extension.
    """ + GUARANTEES,
    returns=OLD_VALUE,
    see_also=("shmem_atomic_swap", "shmem_atomic_add", "shmem_quiet"),
)

FAMILIES = (SWAP, ADD, BITWISE)
