"""The public headers. Their fixed text is in src/api/templates."""

import pathlib
import string
from collections.abc import Iterable, Sequence

from tables.model import Family

from . import generics
from .inlines import inline_definitions
from .overloads import overloads
from .routines import Routine, routines_of, rows_of

TEMPLATES = pathlib.Path(__file__).parent.parent / "templates"


def headers(families: Sequence[Family]) -> dict[str, str]:
    """The text of each header, by its name under include/."""
    generic_rows = [row for row in rows_of(families) if row.generic]
    parts = {
        "notice": "Generated from the tables in src/api; edit those instead.",
        "prototypes": _prototypes(families, ""),
        "profiling_prototypes": _prototypes(families, "p"),
        "generics": "\n\n".join(map(generics.macro, generic_rows)),
        "overloads": "\n".join(overloads(families)),
        "inline_definitions": "\n\n".join(inline_definitions(families)),
        "volatile_macros": _volatile_macros(routines_of(families),
                                            {row.generic_name for row in generic_rows}),
    }
    return {name: string.Template((TEMPLATES / f"{name}.in").read_text()).substitute(parts)
            for name in ("shmem.h", "pshmem.h", "shmemx.h", "weft/inline.h", "weft/volatile.h")}


def _prototypes(families: Sequence[Family], prefix: str) -> str:
    return "\n\n".join(
        "\n".join([f"/* {family.name}(3): {family.summary}. */",
                   *(_prototype(routine, prefix) for routine in routines_of([family]))])
        for family in families)


def _prototype(routine: Routine, prefix: str) -> str:
    attributes = ["WEFT_ROUTINE"]
    if routine.row.noreturn:
        attributes.append("WEFT_NORETURN")
    if routine.row.replaced_by and not prefix:  # A profiler has no choice but to call these.
        attributes.append("WEFT_DEPRECATED")
    return f"{routine.prototype(prefix + routine.name)} {' '.join(attributes)};"


def _volatile_macros(routines: Iterable[Routine], generic_names: set[str]) -> str:
    lines = []
    for routine in routines:
        if not routine.row.volatile:
            continue
        first, *rest = routine.parameters
        macro = (f"#define {routine.name}({first.name}{', ...' if rest else ''}) "
                 f"{routine.name}(WEFT_DROP_VOLATILE({first.pointee}, {first.name})"
                 f"{', __VA_ARGS__' if rest else ''})")
        if routine.name in generic_names:  # The generic name takes its place where there is one.
            macro = f"#if !defined(__cplusplus) && !WEFT_HAS_GENERIC\n{macro}\n#endif"
        lines.append(macro)
    return "\n".join(lines)
