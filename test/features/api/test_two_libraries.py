"""A program that is linked to Weft and to another OpenSHMEM library, or only to a profiler."""

import pathlib
import shlex
import unittest

from job_support import TestCase, launch
from support import SCRATCH, SOURCE, run

EXAMPLE = SOURCE / "man/examples/shmem_malloc.c"
WEFT = shlex.split(run("oshcc", "--showme:link").stdout)
OPEN_MPI = pathlib.Path(run("cc", "-print-file-name=liboshmem.so").stdout.strip()).resolve()

# It finds the real routine as a preloaded tool does, and so does not name pshmem_init.
PROFILER = """#define _GNU_SOURCE
    #include <dlfcn.h>
    #include <stdio.h>
    void shmem_init(void) { puts("profiled"); ((void (*)(void))dlsym(RTLD_NEXT, "shmem_init"))(); }
"""
PROFILED = ["profiled", "profiled", "the last square is 1"]


class TwoLibraries(TestCase):
    def build(self, name, *arguments, text=""):
        result = run("cc", *shlex.split(run("oshcc", "--showme:compile").stdout),
                     "-Wl,--no-as-needed", *arguments, "-o", SCRATCH / name, input=text)
        self.assertEqual(result.returncode, 0, result.stderr)
        return SCRATCH / name

    def library(self, name, text):
        return self.build(name, "-shared", "-fPIC", "-xc", "-", "-ldl", text=text)

    def assert_refused_in_either_order(self, other):
        for libraries in [other, *WEFT], [*WEFT, other]:
            result = launch(self.build("both", EXAMPLE, *libraries))
            self.assert_fails(result, r"two OpenSHMEM libraries, \S*libweft.* and .*"
                              + other.name.partition(".")[0])
            self.assertEqual(result.stdout, "")

    @unittest.skipUnless(OPEN_MPI.exists(), "needs Open MPI")
    def test_open_mpi(self):
        self.assert_refused_in_either_order(OPEN_MPI)

    def test_a_library_of_any_name_with_the_profiling_interface(self):
        text = "void shmem_init(void) {} void pshmem_init(void) {}"
        self.assert_refused_in_either_order(self.library("libvendor.so", text))

    def test_a_library_without_the_profiling_interface(self):
        self.assert_refused_in_either_order(self.library("libsma.so.1", "void shmem_init(void) {}"))

    def test_a_profiler_is_no_second_library(self):
        profiler = self.library("libshmem_profiler.so", PROFILER)
        self.assert_succeeds(launch(self.build("profiled", EXAMPLE, profiler, *WEFT)), PROFILED)

    def test_nor_is_a_profiler_in_the_program_that_takes_the_address_of_pshmem_init(self):
        text = """#include <pshmem.h>
            #include <stdio.h>
            void (*volatile real)(void);
            void shmem_init(void) { puts("profiled"); real = pshmem_init; real(); }"""
        built = self.build("own", "-fno-pic", "-no-pie", EXAMPLE, *WEFT, "-xc", "-", text=text)
        self.assert_succeeds(launch(built), PROFILED)


if __name__ == "__main__":
    unittest.main()
