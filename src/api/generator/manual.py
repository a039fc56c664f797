"""The manual: a page for each family, and a list of the other names that lead to it."""

import pathlib
import textwrap
from collections.abc import Iterable, Sequence

from tables.elements import BYTES
from tables.model import Element, Family, Row

from . import fortran, module, roff
from .routines import Routine, forms_of, routine_of, routines_of

EXAMPLES = pathlib.Path(__file__).parents[3] / "man" / "examples"


def manual(families: Sequence[Family]) -> dict[str, str]:
    """The text of each file, by its name under man/man3."""
    files = {f"{family.name}.3": _page(family) for family in families}
    files["aliases"] = "".join(f"{family.name} {' '.join(_aliases(family))}\n"
                               for family in families)
    return files


def _aliases(family: Family) -> list[str]:
    names = {routine.name for routine in routines_of([family])}
    names.update(routine.name for routine in fortran.routines([family]))
    return sorted({*names, *_titles(family)} - {family.name})


def _titles(family: Family) -> list[str]:
    """The names without types or sizes, which are what apropos should find."""
    names = [row.generic_name for row in family.rows or family.fortran
             if row.generic or not row.over]
    return list(dict.fromkeys([family.name, *names, *family.other_names]))


def _page(family: Family) -> str:
    current = [row for row in family.rows if not row.replaced_by]
    deprecated = [row for row in family.rows if row.replaced_by]
    example = next(EXAMPLES.glob(f"{family.name}.*")).read_text()
    references = [*(f".BR {name} (3)" for name in family.see_also), ".BR oshcc (1)",
                  ".BR oshrun (1)", ".BR weft (7)"]
    return "".join([
        f'.TH {family.name.upper()} 3 "" Weft "Weft Manual"\n.ad l\n.nh\n',
        roff.section("NAME", roff.escape(f"{', '.join(_titles(family))} - {family.summary}")),
        roff.section("SYNOPSIS", *([
            roff.code(f"#include <{family.header}>"), *_synopsis(current),
            roff.prose(_conventions(current))] if family.rows else _fortran_synopsis(family))),
        roff.section("DESCRIPTION", roff.prose(family.description)),
        roff.section("RETURN VALUE", roff.prose(family.returns)),
        roff.section("DEPRECATED NAMES", *_synopsis(deprecated)),
        roff.section("FORTRAN", *(_fortran_synopsis(family) if family.rows else ())),
        roff.section("EXAMPLE", roff.code(example)),
        roff.section("SEE ALSO", ",\n".join(references)),
    ])


def _synopsis(rows: Iterable[Row]) -> Iterable[str]:
    """Prototypes, grouped by the types or sizes that they come in."""
    groups: dict[tuple[Element, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(row.over if _has_placeholder(row) else (), []).append(row)
    for elements, members in groups.items():
        yield roff.code("\n".join(line for row in members for line in _prototypes(row)))
        if elements:
            yield roff.prose(_legend(members[0], elements))


def _fortran_synopsis(family: Family) -> Iterable[str]:
    if usages := module.usages(family):
        yield roff.code("\n".join(["use shmem", "", *map(_folded, usages)]))
    if family.fortran:
        calls = (_folded(fortran.usage(routine)) + _size_note(routine)
                 for routine in fortran.routines([family]))
        header = family.header.replace(".h", ".fh")
        yield roff.code("\n".join([f"include '{header}'", "", *calls]))


def _size_note(routine: Routine) -> str:
    """A number in a Fortran name may count bits or bytes."""
    if not routine.element:
        return ""
    width = routine.element.width
    return f"\n    ! An element has {width} byte{'' if width == 1 else 's'}."


def _has_placeholder(row: Row) -> bool:
    return "TYPENAME" in row.name or "SIZE" in row.name


def _prototypes(row: Row) -> Iterable[str]:
    routine = routine_of(row, row.over[0] if row.over and not _has_placeholder(row) else None)
    if row.replaced_by:
        yield f"/* Replaced by {row.replaced_by}. */"
    yield from map(_wrapped, forms_of(routine))
    if row.generic:
        yield _wrapped(routine, row.generic_name)


def _wrapped(routine: Routine, name: str = "") -> str:
    return _folded(f"{routine.prototype(name)};")


def _folded(call: str) -> str:
    """Lines break only between parameters."""
    glue = "\N{NO-BREAK SPACE}"
    words = call.replace(" ", glue).replace(f",{glue}", ", ")
    lines = textwrap.fill(words, width=72, subsequent_indent="    ", break_long_words=False)
    return lines.replace(glue, " ")


def _legend(row: Row, elements: Sequence[Element]) -> str:
    if "SIZE" in row.name:
        bits = ", ".join(f"`{element.name}`" for element in elements if element not in BYTES)
        choices = [f"the bits in an element ({bits})"] if bits else []
        choices += [f"`{element.name}` for bytes" for element in elements if element in BYTES]
        return f"*SIZE* is {', or '.join(choices)}."
    types = (f"`{element.name}`" + ("" if element.name == element.type else f" ({element.type})")
             for element in elements)
    return f"*TYPENAME* (and *TYPE*, where it differs) is one of {', '.join(types)}."


def _conventions(rows: Sequence[Row]) -> str:
    notes = []
    if any(row.generic for row in rows):
        notes.append("A name with *TYPE* but no *TYPENAME* is a macro in C11 and a set of "
                     "overloads in C++, which choose the typed routine.")
    if any(row.generic and row.context and row.context_form for row in rows):
        notes.append("It may be given a context as an extra first argument.")
    if any(row.has_context_form for row in rows):
        notes.append("With a context, PEs are numbered as in its team; without one, the routine "
                     "uses `SHMEM_CTX_DEFAULT`.")
    return "\n".join(notes)
