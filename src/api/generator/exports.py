"""The linker's version script, which says what the library exports and since which release."""

from collections.abc import Sequence

from tables.model import Family

from . import fortran
from .headers import fill
from .routines import routines_of


def version_script(families: Sequence[Family]) -> str:
    """A later routine is named in full, since the first release's wildcards would take it."""
    names = [name for routine in routines_of(families) if routine.is_new
             for name in (routine.name, f"p{routine.name}")]
    names += [name for routine in fortran.routines(families) if routine.is_new
              for name in (f"{routine.name}_", f"{routine.name}__", f"p{routine.name}_")]
    return fill("exports.map", new_routines="".join(f"    {name};\n" for name in names))
