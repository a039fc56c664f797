"""The type-generic names in C11: macros that choose a routine with _Generic.

include/weft/generic.h holds the macros that these use to pick their arguments apart.
"""

import re
from collections.abc import Iterable

from tables.model import Row

from .routines import Routine, distinct_routines, routine_of


def macro(row: Row) -> str:
    if row.context:
        return _communication(row)
    if row.volatile:
        return _by_pointee(row, "ivar", "WEFT_ANY_POINTER(ivar)")
    return _by_pointee(row, "team, dest", "team, dest")


def _by_pointee(row: Row, parameters: str, arguments: str) -> str:
    """Chooses by what the last named parameter points to, which drops its qualifiers."""
    choices = [f"{routine.element.type}: {routine.name}"
               for routine in distinct_routines(row) if routine.element]
    selection = _selection(f"*({parameters.split()[-1]})", choices)
    return _define(f"{row.generic_name}({parameters}, ...)",
                   f"{selection}({arguments}, __VA_ARGS__)")


def _communication(row: Row) -> str:
    """Chooses by the first argument or, if that is a context, by the second."""
    routines = distinct_routines(row)
    choices = _pointer_choices(routines)
    if row.has_context_form:
        # This selection is compiled for calls without a context too, so it must accept any type.
        inner = _pointer_choices(routine.with_context() for routine in routines)
        inner.append("default: weft_no_routine_for_this_type")
        choices.append(f"shmem_ctx_t: {_selection(_second_argument(row), inner)}")
    selection = _selection("WEFT_ARG1(__VA_ARGS__)", choices)
    return _define(f"{row.generic_name}(...)", f"{selection}(__VA_ARGS__)")


def _second_argument(row: Row) -> str:
    parameters = routine_of(row).parameters
    if re.search("put|accumulate|scatter", row.name):  # Their source can be an array literal.
        return f"WEFT_PUT_DEST(WEFT_ARG{len(parameters) + 2}, __VA_ARGS__)"
    return "WEFT_ARG2(__VA_ARGS__)"


def _pointer_choices(routines: Iterable[Routine]) -> list[str]:
    choices = []
    for routine in routines:
        pointer = routine.parameters[1 if routine.takes_context else 0].type
        for accepted in dict.fromkeys([pointer.removeprefix("const "), pointer]):
            choices.append(f"{accepted}: {routine.name}")
    return choices


def _selection(subject: str, choices: list[str]) -> str:
    return "_Generic(" + ",\n".join([subject, *choices]).replace("\n", "\n  ") + ")"


def _define(head: str, body: str) -> str:
    return f"#define {head}\n{body}".replace("\n", " \\\n  ")
