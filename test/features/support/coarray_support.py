"""What the tests of coarrays share. WEFT_FC chooses the compiler, as it does for any user."""

import functools
import pathlib
import unittest

from support import BUILD, SCRATCH, run, source_of

needs_fortran = unittest.skipUnless((BUILD / "bin/oshfort").exists(),
                                    "Weft was configured without Fortran")


def gfortran_version():
    return int(run("oshfort", "-dumpversion").stdout.split(".")[0])


def oshfort(*arguments):
    """Runs in the scratch folder, where the compiler leaves its module files."""
    result = run("oshfort", "-fcoarray=lib", *arguments, cwd=SCRATCH, timeout=120)
    assert result.returncode == 0, result.stderr


@functools.lru_cache(maxsize=None)
def checks_object():
    oshfort("-c", source_of("coarray_checks.f90"))
    return SCRATCH / "coarray_checks.o"


@functools.lru_cache(maxsize=None)
def coarray_program(name, *flags):
    """Compiles a program, which may use the module coarray_checks, once."""
    output = SCRATCH / "".join([pathlib.Path(name).stem, *flags])
    oshfort(source_of(name), checks_object(), *flags, "-o", output)
    return output
