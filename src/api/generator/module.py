"""The Fortran module: its source, and the entry points to which its interfaces are bound."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from tables.model import Family

from .entry_points import guarded, source_file
from .fortran import CONSTANTS
from .headers import fill
from .module_procedures import Procedure, comparisons, procedures


def _all_procedures(families: Sequence[Family]) -> list[Procedure]:
    return [*comparisons(), *procedures(families)]


def source(families: Sequence[Family]) -> str:
    specifics = _all_procedures(families)
    generics: dict[str, list[str]] = {}
    for procedure in specifics:
        for name in procedure.generics:
            generics.setdefault(name, []).append(procedure.name)
    return fill("weft/shmem.f90", constants=_indented(_constants(), 1),
                generics=_indented((line for item in generics.items() for line in _generic(*item)),
                                   1),
                specifics=_indented((line for one in specifics for line in _interface(one)), 2))


def symbols(families: Sequence[Family], release: str) -> list[str]:
    return [symbol for procedure in _all_procedures(families) if procedure.since == release
            for symbol in procedure.symbols]


def usages(family: Family) -> list[str]:
    """How the manual shows a family's generic names. Brackets mark what may be left out."""
    forms: dict[str, list[Procedure]] = {}
    for procedure in procedures([family]):
        if not procedure.has_size:
            forms.setdefault(procedure.generics[0], []).append(procedure)
    return [_usage(name, specifics) for name, specifics in forms.items()]


def _usage(name: str, specifics: list[Procedure]) -> str:
    required = set.intersection(*({dummy.name for dummy in one.dummies
                                   if "optional" not in dummy.fortran} for one in specifics))
    longest = max(specifics, key=lambda one: len(one.dummies))
    names = (dummy.name if dummy.name in required else f"[{dummy.name}]"
             for dummy in longest.dummies)
    results = {one.result for one in specifics}
    result = re.sub(r"\((c_int|4)\)", "", longest.result) if len(results) == 1 else "TYPE"
    return f"{f'{result} function' if result else 'subroutine'} {name}({', '.join(names)})"


def entry_points(families: Sequence[Family]) -> str:
    """Arrays arrive as descriptors, so many procedures are one function under several names."""
    names: dict[tuple[str, str], list[str]] = {}
    for procedure in _all_procedures(families):
        block = guarded(f"return {procedure.call}", procedure.title, procedure.activity)
        function = procedure.returns, f"({', '.join(procedure.parameters)}) {block}"
        names.setdefault(function, []).extend(procedure.symbols)
    definitions = ("\n".join([f"{returns} {first}{rest}",
                              *(f'[[gnu::alias("{first}")]] decltype({first}) {name};'
                                for name in others)])
                   for (returns, rest), (first, *others) in names.items())
    return source_file(["#pragma GCC visibility push(default)", *definitions,
                        "#pragma GCC visibility pop"], "api/fortran_module/glue.hpp")


def _constants() -> Iterable[str]:
    """Only deprecated routines use the sizes of work arrays."""
    for name, value in re.findall(r"^#define (SHMEM_\w+) (.*?)L?$", CONSTANTS.read_text(), re.M):
        if handle := re.fullmatch(r"WEFT_HANDLE\((\w+), (\d+)\)", value):
            yield f"type({handle[1]}), parameter, public :: {name} = {handle[1]}({handle[2]})"
        elif not re.search("_SYNC_|_WRKDATA_", name):
            kind = "character(len=*)" if value.startswith('"') else "integer(c_int)"
            yield f"{kind}, parameter, public :: {name} = {value}"


def _generic(name: str, specifics: list[str]) -> list[str]:
    return [f"public :: {name}", f"interface {name}",
            *(f"  procedure :: {specific}" for specific in specifics), "end interface"]


def _interface(procedure: Procedure) -> list[str]:
    word = "function" if procedure.result else "subroutine"
    names = ", ".join(dummy.name for dummy in procedure.dummies)
    prefix = "pure " if procedure.generics[0].startswith("operator") else ""
    binding = " bind(c)" if procedure.is_bound_to_c else ""
    head = textwrap.wrap(f"{prefix}{word} {procedure.name}({names}){binding}", 90,
                         subsequent_indent="    ")
    return [*(f"{line} &" for line in head[:-1]), head[-1], "  import",
            *(f"  {dummy.fortran}" for dummy in procedure.dummies),
            *([f"  {procedure.result} :: {procedure.name}"] if procedure.result else []),
            f"end {word}"]


def _indented(lines: Iterable[str], depth: int) -> str:
    return "\n".join("  " * depth + line for line in lines)
