"""The public headers. Their fixed text is in src/api/templates."""

import pathlib
import string
from collections.abc import Sequence

from tables.model import Family

from . import generics
from .inlines import inline_definitions
from .overloads import overloads
from .routines import Routine, routines_of, rows_of

TEMPLATES = pathlib.Path(__file__).parent.parent / "templates"


def headers(families: Sequence[Family]) -> dict[str, str]:
    """The text of each header, by its name under include/."""
    standard = [family for family in families if family.header == "shmem.h"]
    extensions = [family for family in families if family.header == "shmemx.h"]
    oldest = [family for family in families if family.header == "shmem-compat.h"]
    return {
        "shmem.h": fill("shmem.h", **_declarations(standard)),
        "shmemx.h": fill("shmemx.h", **_declarations(extensions)),
        "shmem-compat.h": fill("shmem-compat.h", prototypes=_prototypes(oldest, "")),
        "pshmem.h": fill("pshmem.h", prototypes=_prototypes(families, "p")),
        "weft/inline.h": fill("weft/inline.h",
                              definitions="\n\n".join(inline_definitions(standard))),
        "weft/volatile.h": fill("weft/volatile.h", macros=_volatile_macros(standard)),
    }


def fill(template: str, **parts: str) -> str:
    return string.Template((TEMPLATES / f"{template}.in").read_text()).substitute(
        parts, notice="Generated from the tables in src/api; edit those instead.")


def _declarations(families: Sequence[Family]) -> dict[str, str]:
    return {
        "prototypes": _prototypes(families, ""),
        "generics": "\n\n".join(generics.macro(row) for row in rows_of(families) if row.generic),
        "overloads": "\n".join(overloads(families)),
    }


def _prototypes(families: Sequence[Family], prefix: str) -> str:
    return "\n\n".join(
        "\n".join([f"/* {family.name}(3): {family.summary}. */",
                   *(_prototype(routine, prefix) for routine in routines_of([family]))])
        for family in families if family.rows)


def _prototype(routine: Routine, prefix: str) -> str:
    attributes = ["WEFT_ROUTINE"]
    if routine.row.noreturn:
        attributes.append("WEFT_NORETURN")
    if routine.row.replaced_by and not prefix:  # A profiler has no choice but to call these.
        attributes.append("WEFT_DEPRECATED")
    return f"{routine.prototype(prefix + routine.name)} {' '.join(attributes)};"


def _volatile_macros(families: Sequence[Family]) -> str:
    generic_names = {row.generic_name for row in rows_of(families) if row.generic}
    lines = []
    for routine in routines_of(families):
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
