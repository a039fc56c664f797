"""The vocabulary of the tables."""

import re
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Element:
    """One of the types or sizes that a row is repeated for."""

    name: str  # Replaces TYPENAME or SIZE in the routine's name.
    type: str  # Replaces TYPE in the prototype, and is the implementation's template argument.
    same_as: str = ""  # For a typedef: the standard type that it is, or is as wide as, on LP64.
    width: int = 0  # In bytes, for an element of Fortran's, or one with a size in place of a type.
    since: str = "0.1"  # See Row.

    @property
    def size(self) -> str:
        """The size in bytes, as a C expression."""
        return str(self.width or f"sizeof({self.type})")


@dataclass(frozen=True)
class Row:
    """A prototype that stands for one routine, or for one routine of each element."""

    prototype: str
    over: tuple[Element, ...] = ()
    context: bool = False  # It acts on a context, which a shmem_ctx_ twin takes first.
    generic: bool = False  # Without TYPENAME, the name is a C11 macro and a set of C++ overloads.
    volatile: bool = False  # The first argument may point to a volatile object.
    noreturn: bool = False
    calls: str = ""  # The function of weft::api, if it is not what is left of the name.
    operator: str = ""  # That function's last template argument.
    replaced_by: str = ""  # Marks the row as deprecated.
    activity: str = ""  # See Family.
    context_form: bool = True  # If not, it has no twin, and acts on the default context.
    ignored: str = ""  # A parameter that the function does not get.
    since: str = "0.1"  # The first release that had it, which is the version of its symbols.

    def renamed(self, name: str, over: tuple[Element, ...] = ()) -> "Row":
        """This row under another name, and for other elements if any are given."""
        return replace(self, prototype=self.prototype.replace(f"{self.name}(", f"{name}("),
                       calls=self.implementation, over=over or self.over)

    def formerly(self, name: str) -> "Row":
        """This row under a deprecated name."""
        return replace(self.renamed(name), replaced_by=self.name)

    def for_elements(self, over: tuple[Element, ...]) -> "Row":
        return replace(self, over=over)

    @property
    def name(self) -> str:
        return self.prototype.partition("(")[0].split()[-1].lstrip("*")

    @property
    def generic_name(self) -> str:
        return self.name.replace("TYPENAME_", "")

    @property
    def has_context_form(self) -> bool:
        """Deprecated names are older than contexts, and always use the default one."""
        return self.context and self.context_form and not self.replaced_by

    @property
    def implementation(self) -> str:
        return self.calls or re.sub("^shmemx?_|SIZE", "", self.generic_name)


def since(release: str, *rows: Row) -> tuple[Row, ...]:
    return tuple(replace(row, since=release) for row in rows)


@dataclass(frozen=True)
class Family:
    """Routines that share a manual page. Its example is man/examples/NAME.c or NAME.f90.

    In the prose, a blank line ends a paragraph, `word` is code and *word* is a parameter.
    """

    name: str
    summary: str
    rows: tuple[Row, ...]
    description: str
    returns: str = ""
    see_also: tuple[str, ...] = ()
    other_names: tuple[str, ...] = ()  # Types and topics that the page covers too.
    header: str = "shmem.h"
    # What the profile counts its calls as; a row may name its own. Checking sees the same calls.
    # Questions have none, and nor has the hot path, which reports itself from its slow path.
    activity: str = ""
    fortran: tuple[Row, ...] = ()  # Written as C; generator/fortran.py makes them Fortran's.
    module_rows: tuple[Row, ...] = ()  # The Fortran module has these as well as `rows`.
