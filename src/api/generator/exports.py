"""The linker's version script, which says what the library exports and since which release."""

from collections.abc import Sequence

from tables.model import Family

from . import fortran, module
from .headers import fill
from .routines import routines_of


def _names(families: Sequence[Family], release: str) -> str:
    names = [name for routine in routines_of(families) if routine.since == release
             for name in (routine.name, f"p{routine.name}")]
    names += [name for routine in fortran.routines(families) if routine.since == release
              for name in (f"{routine.name}_", f"{routine.name}__", f"p{routine.name}_")]
    names += module.symbols(families, release)
    return "".join(f"    {name};\n" for name in names)


def version_script(families: Sequence[Family]) -> str:
    """A later routine is named in full, since the first release's wildcards would take it."""
    return fill("exports.map", routines_0_2=_names(families, "0.2"),
                routines_0_3=_names(families, "0.3"))
