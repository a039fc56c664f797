"""The C++ overloads: the type-generic names, and std::complex where C has _Complex."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tables.elements import COMPLEX
from tables.model import Family

from .routines import Declaration, Routine, distinct_routines, forms_of, routines_of, rows_of


def overloads(families: Sequence[Family]) -> Iterator[str]:
    c_functions = {routine.prototype() for routine in routines_of(families)}
    for row in rows_of(families):
        if row.generic:
            for routine in distinct_routines(row):
                yield from (_generic(form) for form in forms_of(routine)
                            if row.volatile or form.prototype(row.generic_name) not in c_functions)
    for routine in routines_of(families):
        if routine.element in COMPLEX:
            yield _with_complex_class(routine, routine.name)
            if routine.row.generic:
                yield _with_complex_class(routine, routine.row.generic_name)


def _generic(routine: Routine) -> str:
    overload, arguments = routine, routine.arguments
    if routine.row.volatile:
        first, *rest = routine.parameters
        overload = replace(routine, parameters=(
            replace(first, type=f"volatile {first.type}"), *rest))
        arguments[0] = f"const_cast<{first.type}>({first.name})"
    return _forward(overload, routine.row.generic_name, arguments)


def _with_complex_class(routine: Routine, name: str) -> str:
    """A template, because <complex> would bring all of <cmath>'s names into every program."""
    assert routine.element
    c_type = routine.element.type
    class_type = f"WeftComplex<{c_type.removesuffix(' _Complex')}>"
    parameters = tuple(Declaration(parameter.type.replace(c_type, class_type), parameter.name)
                       for parameter in routine.parameters)
    arguments = [f"weft_complex_cast<{parameter.pointee}>({parameter.name})"
                 if c_type in parameter.type else parameter.name
                 for parameter in routine.parameters]
    overload = _forward(replace(routine, parameters=parameters), name, arguments)
    return f"template <template <class> class WeftComplex>\n{overload}"


def _forward(routine: Routine, name: str, arguments: list[str]) -> str:
    attribute = "WEFT_DEPRECATED " if routine.row.replaced_by else ""
    return (f"{attribute}WEFT_OVERLOAD {routine.prototype(name)} "
            f"{{ return ({routine.name})({', '.join(arguments)}); }}")
