"""The exported functions, each of which only forwards to weft::api."""

from collections.abc import Sequence

from tables.model import Family

from .routines import Routine, routines_of

_FILE = """\
// Generated from the tables in src/api; edit those instead.
#include "api/api.hpp"

#include <pshmem.h>

extern "C" {{

{definitions}

}} // extern "C"
"""


def entry_points(families: Sequence[Family]) -> str:
    return _FILE.format(definitions="\n\n".join(map(_definition, routines_of(families))))


def _definition(routine: Routine) -> str:
    """The public name is a weak alias, so that a profiler can replace it."""
    name = routine.name
    statement = _call(routine) if routine.row.noreturn else f"return {_call(routine)}"
    return (f"{routine.prototype('p' + name)} {{ {statement}; }}\n"
            f'[[gnu::weak, gnu::alias("p{name}")]] decltype(p{name}) {name};')


def _call(routine: Routine) -> str:
    row = routine.row
    function = f"weft::api::{row.implementation}"
    if routine.element:
        operator = f", weft::{row.operator}" if row.operator else ""
        function += f"<{routine.element.type}{operator}>"
    context = ["SHMEM_CTX_DEFAULT"] if row.context and not routine.takes_context else []
    arguments = [f'"{routine.name}"', *context, *routine.arguments]
    return f"{function}({', '.join(arguments)})"
