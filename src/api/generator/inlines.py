"""The definitions behind -finline-shmem, made of the parts in include/weft/shortcut.h.

Each access has the memory ordering of its twin in src/api/transfers.hpp or src/node/atomics.hpp.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Optional

from tables.model import Family

from .routines import Routine, routines_of


@dataclass(frozen=True)
class Access:
    """What a routine does to `mapped`. It leaves any value that it fetches in `fetched`."""

    symmetric: str  # The parameter that `mapped` stands for.
    statements: tuple[str, ...]  # SIZE is the element's size.
    conditions: tuple[str, ...] = ()  # Unless these hold, the call is the library's to handle.
    shortcut: str = "weft_shortcut"


def _atomic(symmetric: str, *statements: str) -> Access:
    return Access(symmetric, statements, shortcut="weft_atomic_shortcut")


def _update(operation: str, operand: str, fetches: bool) -> Access:
    call = f"__atomic_fetch_{operation}(mapped, {operand}, __ATOMIC_SEQ_CST)"
    return _atomic("dest", f"fetched = {call}" if fetches else call)


# By the routine's implementation and operator. An _nbi form shares its blocking form's entry.
_ACCESSES = {
    ("p", ""): Access("dest", ("weft_copy(mapped, &value, SIZE)",)),
    ("g", ""): Access("source", ("weft_copy(&fetched, mapped, SIZE)", "weft_order_later_loads()")),
    ("put", ""): Access("dest", ("weft_copy(mapped, source, SIZE)",),
                        ("WEFT_IS_ONE(nelems)", "source")),
    ("get", ""): Access("source", ("weft_copy(dest, mapped, SIZE)", "weft_order_later_loads()"),
                        ("WEFT_IS_ONE(nelems)", "dest")),
    ("atomic_fetch", ""): _atomic(
        "source", "weft_follow_earlier_stores()",
        "__atomic_load(mapped, &fetched, __ATOMIC_SEQ_CST)"),
    ("atomic_update", "AtomicOp::swap"): _atomic(
        "dest", "__atomic_store(mapped, &value, __ATOMIC_RELEASE)"),
    ("atomic_fetch_update", "AtomicOp::swap"): _atomic(
        "dest", "__atomic_exchange(mapped, &value, &fetched, __ATOMIC_SEQ_CST)"),
    ("atomic_compare_swap", ""): _atomic(
        "dest", "fetched = cond",
        "__atomic_compare_exchange_n(mapped, &fetched, value, 0, __ATOMIC_SEQ_CST, "
        "__ATOMIC_SEQ_CST)"),
    ("atomic_inc", ""): _update("add", "1", fetches=False),
    ("atomic_fetch_inc", ""): _update("add", "1", fetches=True),
    **{(implementation, f"AtomicOp::{operator}"):
       _update(operator.removeprefix("bit_"), "value", fetches)
       for implementation, fetches in (("atomic_update", False), ("atomic_fetch_update", True))
       for operator in ("add", "bit_and", "bit_or", "bit_xor")},
}


def inline_definitions(families: Sequence[Family]) -> Iterator[str]:
    for routine in routines_of(families):
        if access := _access_of(routine):
            yield _definition(routine, access)


def _access_of(routine: Routine) -> Optional[Access]:
    key = routine.row.implementation.removesuffix("_nbi"), routine.row.operator
    return None if routine.takes_context else _ACCESSES.get(key)


def _definition(routine: Routine, access: Access) -> str:
    assert routine.element
    size = routine.element.size
    returns, stores = routine.returns != "void", "fetch" in routine.arguments
    pointee = "void" if "nelems" in routine.arguments else routine.element.type

    shortcut = f"({pointee} *){access.shortcut}({access.symmetric}, {size}, pe)"
    if conditions := ("fetch",) if stores else access.conditions:
        shortcut = f"{' && '.join(conditions)} ? {shortcut} : NULL"
    statements = [statement.replace("SIZE", size) for statement in access.statements]
    statements.append("weft_compiler_barrier()")
    library = f"p{routine.name}({', '.join(routine.arguments)})"
    if returns:
        statements.append("return fetched")
    if stores:
        statements.append("*fetch = fetched")

    return "\n".join([
        f"{routine.prototype('p' + routine.name)} WEFT_ROUTINE;",
        f"WEFT_INLINE {routine.prototype()} {{",
        f"  {pointee} *mapped = {shortcut};",
        "  if (mapped) {",
        *([f"    {pointee} fetched;"] if returns or stores else []),
        *(f"    {statement};" for statement in statements),
        "  } else {",
        f"    {'return ' if returns else ''}{library};",
        "  }",
        "}"])
