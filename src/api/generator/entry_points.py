"""The exported functions, each of which only forwards to weft::api."""

from collections.abc import Iterable, Sequence

from tables.model import Family

from .routines import Routine, routines_of

_FILE = """\
// Generated from the tables in src/api; edit those instead.
#include "{header}"

#include <pshmem.h>
#include <shmem-compat.h>
#include <shmemx.h>

extern "C" {{

{definitions}

}} // extern "C"
"""


def entry_points(families: Sequence[Family]) -> str:
    return source_file(definition(routine, routine.name, routine.arguments, family.activity)
                       for family in families for routine in routines_of([family]))


def source_file(definitions: Iterable[str], header: str = "api/api.hpp") -> str:
    return _FILE.format(header=header, definitions="\n\n".join(definitions))


def definition(routine: Routine, title: str, arguments: list[str], activity: str,
               *other_names: str) -> str:
    """The public names are weak aliases, so that a profiler can replace them.

    Errors call the routine by its title.
    """
    real = f"p{routine.name}"
    call = _call(routine, title, arguments)
    body = call if routine.row.noreturn else f"return {call}"
    if routine.row.ignored:
        body = f"static_cast<void>({routine.row.ignored}); {body}"
    block = guarded(body, title, routine.row.activity or activity)
    return "\n".join([
        f"{routine.prototype(real)} {block}",
        *(f'[[gnu::weak, gnu::alias("{real}")]] decltype({real}) {name};'
          for name in (routine.name, *other_names))])


def guarded(body: str, title: str, activity: str) -> str:
    """A function's block, which reports the call and lets no exception out."""
    # A hot path has no activity. Its slow path sees to both matters, and is a tail call.
    if not activity:
        return f"{{ {body}; }}"
    entry = f'const weft::api::Entry entry("{title}", weft::api::Activity::{activity})'
    handler = f'catch (const std::exception &error) {{ weft::fail_on("{title}", error); }}'
    return f"try {{ {entry}; {body}; }} {handler}"


def _call(routine: Routine, title: str, arguments: list[str]) -> str:
    row = routine.row
    function = f"weft::api::{row.implementation}"
    if routine.element:
        operator = f", weft::{row.operator}" if row.operator else ""
        function += f"<{routine.element.type}{operator}>"
    context = ["SHMEM_CTX_DEFAULT"] if row.context and not routine.takes_context else []
    arguments = [f'"{title}"', *context, *(name for name in arguments if name != row.ignored)]
    return f"{function}({', '.join(arguments)})"
