"""Expands the rows of the tables into the specific procedures of the Fortran module."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Optional

from tables import fortran_module as table
from tables.elements import REAL, WORDS
from tables.fortran_module import CHARACTER, INT32, INTEGERS, KINDS, LOGICAL, Kind
from tables.memory import MALLOC
from tables.model import Family, Row

from .routines import Declaration, Routine, forms_of, routine_of, routines_in

_GLUE = "weft::api::fortran"
_DESCRIPTOR = f"{_GLUE}::Descriptor *"
_COUNTS = ("size_t", "ptrdiff_t", "const size_t *")
_RANKS = range(16)
_INTEGER_ARRAYS = ("status", "indices", "target_pes")

# Without `target`, gfortran assumes that no later call, such as a quiet, touches the argument.
_SHARED = "target, asynchronous"


@dataclass(frozen=True)
class Argument:
    """One parameter of a C routine, as each language sees it in the module."""

    name: str
    fortran: str  # The declaration. It is empty if this procedure leaves the argument out.
    type: str  # In C++.
    passed: str  # What the entry point passes on.


@dataclass(frozen=True)
class Procedure:
    name: str
    generics: tuple[str, ...]  # The names by which programs call it.
    arguments: tuple[Argument, ...]
    result: str  # In Fortran. It is empty for a subroutine.
    returns: str  # In C++.
    call: str
    activity: str
    since: str
    has_size: bool  # Its name has a number of bits, as shmem_put32 does.

    @property
    def is_bound_to_c(self) -> bool:
        """BIND(C) forbids a default LOGICAL, and array.hpp says why arrays avoid it."""
        return not (LOGICAL.declaration in self.result or any(
            dummy.type == _DESCRIPTOR or LOGICAL.declaration in dummy.fortran or
            ", pointer" in dummy.fortran for dummy in self.dummies))

    @property
    def symbols(self) -> list[str]:
        """gfortran adds one underscore to a name, or two under -fsecond-underscore."""
        return [self.name] if self.is_bound_to_c else [f"{self.name}_", f"{self.name}__"]

    @property
    def dummies(self) -> list[Argument]:
        return [argument for argument in self.arguments if argument.fortran]

    @property
    def parameters(self) -> list[str]:
        """In C++. The length of each string comes last."""
        return [*(f"{dummy.type} {dummy.name}" for dummy in self.dummies),
                *(f"size_t {dummy.name}_length" for dummy in self.dummies
                  if dummy.fortran.startswith(CHARACTER.declaration))]

    @property
    def title(self) -> str:
        return self.generics[0].upper()


@dataclass(frozen=True)
class _Choice:
    """What tells the procedures of one routine apart."""

    kind: Optional[Kind]
    count: Optional[Kind]
    word: Optional[Kind]  # Of a signal's value, or of a lock.
    is_short: bool  # It leaves out the arguments for which C takes a null pointer.
    rank: Optional[int]  # Of a pointer that it allocates.

    @property
    def suffix(self) -> str:
        kinds = (("", self.kind), ("n", self.count), ("w", self.word))
        return ("".join(f"_{letter}{kind.name}" for letter, kind in kinds if kind) +
                ("" if self.rank is None else f"_rank{self.rank}") +
                ("_short" if self.is_short else ""))


def procedures(families: Sequence[Family]) -> Iterator[Procedure]:
    """The module has the standard's routines, less the deprecated ones."""
    rows = [(row, family.activity) for family in families if family.header == "shmem.h"
            for row in (*family.rows, *family.module_rows) if not row.replaced_by]
    for row, activity in rows:
        for routine in [routine_of(row)] if row.generic else routines_in(row):
            for form in forms_of(routine):
                for choice in _choices(form):
                    yield _procedure(form, choice, row.activity or activity)


def comparisons() -> Iterator[Procedure]:
    """The operators on handles."""
    for handle, (word, fortran, cxx) in itertools.product(
            ("team", "ctx"), (("equal", "==", "=="), ("unequal", "/=", "!="))):
        operands = tuple(Argument(name, f"type(shmem_{handle}_t), value, intent(in) :: {name}",
                                  f"shmem_{handle}_t", name) for name in ("left", "right"))
        yield Procedure(f"weft_f_{handle}_{word}", (f"operator({fortran})",), operands,
                        LOGICAL.declaration, LOGICAL.type, f"left {cxx} right", activity="",
                        since=table.SINCE, has_size=False)


def _choices(routine: Routine) -> Iterator[_Choice]:
    types = {parameter.type for parameter in routine.parameters}
    can_be_short = any(_can_be_left_out(routine, parameter) for parameter in routine.parameters)
    kinds: Sequence[Optional[Kind]] = _kinds(routine) if routine.row.generic else (None,)
    for kind, count, word, is_short, rank in itertools.product(
            kinds,
            INTEGERS if types.intersection(_COUNTS) else [None],
            INTEGERS if types & {"uint64_t", "long *"} else [None],
            [False, True] if can_be_short else [False],
            _RANKS if "shape" in routine.arguments else [None]):
        if rank != 0 or count == INT32:  # A scalar has no shape, so one procedure serves.
            yield _Choice(kind, count, word, is_short, rank)


def _kinds(routine: Routine) -> list[Kind]:
    if routine.row in MALLOC.module_rows:
        return [kind for kind in KINDS if kind != CHARACTER]
    if _only_moves(routine.row):
        return [kind for kind in KINDS if kind.has_value or _takes_arrays(routine)]
    names = {element.name for element in routine.row.over}
    return [kind for kind in KINDS if kind.like in names]


def _only_moves(row: Row) -> bool:
    return row.over == REAL and not row.operator


def _takes_arrays(routine: Routine) -> bool:
    return bool({"nelems", "nreduce", "nblocks", "npes"}.intersection(routine.arguments))


def _can_be_left_out(routine: Routine, parameter: Declaration) -> bool:
    """A configuration goes together with its mask."""
    if parameter.name.endswith("_mask"):
        return any(re.fullmatch(r"const \w+_config_t \*", other.type)
                   for other in routine.parameters)
    return bool(re.fullmatch(r"const (\w+_config_t \*\w+|int \*status)", str(parameter)))


def _procedure(routine: Routine, choice: _Choice, activity: str) -> Procedure:
    plain = re.sub("TYPENAME_", "", routine.name)
    base = plain.replace("_ctx_", "_", 1) if routine.takes_context else plain
    generics = [table.RENAMED.get(base, base)]
    if routine.takes_context and not routine.row.generic:
        generics.append(plain)
    if base in table.SECOND_NAMES:
        generics.append(table.SECOND_NAMES[base])
    title = f'"{generics[0].upper()}"'

    result, returns = _result(routine, base, choice)
    arguments = [_argument(routine, parameter, choice, title) for parameter in routine.parameters]
    call = _call(routine, choice, title, [argument.passed for argument in arguments])
    if routine.returns == "int" and not result:
        arguments.append(_argument(routine, Declaration("int *", "stat"), choice, title))
        call = f"{_GLUE}::give_status({title}, stat, {call})"
    # The glue for a collective on arrays makes its own Entry.
    if activity == "collective" and _takes_arrays(routine):
        activity = ""
    return Procedure(plain.replace("shmem_", "weft_f_") + choice.suffix, tuple(generics),
                     tuple(arguments), result, returns, call, activity,
                     max(routine.since, table.SINCE), routine.element in WORDS)


def _result(routine: Routine, name: str, choice: _Choice) -> tuple[str, str]:
    if name in table.LOGICAL_FUNCTIONS:
        return LOGICAL.declaration, LOGICAL.type
    if name in table.INTEGER_FUNCTIONS or routine.returns == "size_t":
        return "integer(c_int)", "int"
    if routine.returns == "TYPE" and choice.kind:
        return choice.kind.declaration, choice.kind.type
    return {"void": ("", "void"), "int": ("", "void"), "void *": ("type(c_ptr)", "void *"),
            "uint64_t": ("integer(c_int64_t)", "uint64_t")}[routine.returns]


def _call(routine: Routine, choice: _Choice, title: str, passed: list[str]) -> str:
    """A routine on scalars calls what C's entry point calls. The others need glue."""
    row = routine.row
    name = row.implementation.removesuffix("_vector")
    first = ["SHMEM_CTX_DEFAULT"] if row.context and not routine.takes_context else []
    fetches_later = "fetch" in routine.arguments
    needs_glue = (_takes_arrays(routine) or fetches_later or row in MALLOC.module_rows or
                  "name" in routine.arguments)
    function = f"{_GLUE if needs_glue else 'weft::api'}::{name}"
    if _takes_arrays(routine) and (routine.element or _only_moves(row)):
        common = (f"{_GLUE}::common_length({title}, dest_length, source_length)"
                  if choice.kind == CHARACTER else "dest->element_size")
        first.insert(0, routine.element.size if routine.element else common)
    elif choice.kind and row not in MALLOC.module_rows:
        function += f"<{choice.kind.type}{f', weft::{row.operator}' if row.operator else ''}>"
    return f"{function}({', '.join([title, *first, *passed])})"


def _argument(routine: Routine, parameter: Declaration, choice: _Choice, title: str) -> Argument:
    name, c_type = parameter.name, parameter.type
    pointee = parameter.pointee.removeprefix("const ")
    intent = "intent(in)" if c_type.startswith("const ") else "intent(inout)"

    def scalar(fortran: str, cxx: str = c_type, passed: str = name) -> Argument:
        return Argument(name, f"{fortran} :: {name}", cxx, passed)

    def array(fortran: str, shape: str = "..", passed: str = "") -> Argument:
        length = f", {name}_length" if fortran.startswith(CHARACTER.declaration) else ""
        return Argument(name, f"{fortran} :: {name}({shape})", _DESCRIPTOR,
                        passed or f'{_GLUE}::Array({title}, "{name}", {name}{length})')

    if choice.is_short and _can_be_left_out(routine, parameter):
        return Argument(name, "", "", "{}")
    if pointee.endswith("_config_t"):
        return scalar(f"type({pointee}), {intent}")
    if pointee in ("shmem_ctx_t", "shmem_team_t"):
        return scalar(f"type({pointee}), {'value' if c_type == pointee else 'intent(out)'}")
    if name in _INTEGER_ARRAYS and c_type != pointee:
        return array(f"integer(c_int), {intent}", ":")
    if c_type in ("int", "long"):
        return scalar("integer(c_int), value", "int")
    if c_type == "int *":
        return scalar(f"integer(c_int), intent(out){', optional' if name == 'stat' else ''}")
    if c_type == "char *":
        return array(f"{CHARACTER.declaration}, intent(inout)")
    if c_type == "const size_t *" and choice.count:
        if choice.rank == 0:
            return Argument(name, "", "", "{}")
        optional = ", optional" if name == "lower" else ""
        return array(f"{choice.count.declaration}, intent(in){optional}")
    if c_type in _COUNTS and choice.count:
        checked = f'{_GLUE}::checked_count({title}, "{name}", {name})'
        return scalar(f"{choice.count.declaration}, value", choice.count.type,
                      checked if c_type == "size_t" else name)
    if c_type == "uint64_t" and choice.word:
        return scalar(f"{choice.word.declaration}, value", choice.word.type)
    if c_type == "long *" and choice.word:
        return scalar(f"{choice.word.declaration}, {intent}, {_SHARED}", f"{choice.word.type} *")
    if pointee == "uint64_t":
        return scalar(f"integer(c_int64_t), {intent}, {_SHARED}")
    if name == "ptr":
        return scalar("type(c_ptr), value")
    if pointee == "void" and not _takes_arrays(routine):
        return array(f"type(*), {_SHARED}", passed=f"{name}->data")

    fortran = choice.kind.declaration if choice.kind else "type(*)"
    if c_type == "TYPE **" and choice.kind and choice.rank is not None:
        colons = f"({','.join(':' * choice.rank)})" if choice.rank else ""
        members = (name, f"weft::gfortran::Type::{fortran.partition('(')[0]}",
                   f"sizeof({choice.kind.type})", str(choice.rank))
        return Argument(name, f"{fortran}, pointer, intent(out) :: {name}{colons}", "void *",
                        f"{{{', '.join(members)}}}")
    if c_type == "TYPE **":
        return array(f"{fortran}, pointer, intent(inout)", passed=f"*{name}")
    # A buffer that is only read may be an expression, or have a vector subscript.
    attributes = f"{fortran}, {intent}, {'target' if c_type.startswith('const ') else _SHARED}"
    if pointee in ("TYPE", "void") and c_type != pointee and _takes_arrays(routine):
        return array(attributes, ":" if name == "cmp_values" else "..")
    if pointee == "TYPE" and choice.kind:
        return scalar(f"{fortran}, value" if c_type == pointee else attributes,
                      c_type.replace("TYPE", choice.kind.type))
    raise ValueError(f"the Fortran module has no form for '{parameter}' of {routine.name}")
