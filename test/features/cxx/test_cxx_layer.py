"""shmem.hpp: what it does, what it refuses to compile, and that it adds no instruction."""

import itertools
import re
import unittest

from job_support import MEMORY, MIXED, TestCase, each_pe, launch
from support import SCRATCH, program
from api.test_headers import COMPILERS, STRICT, compile_text

# A function's parameters, and its body in C++ and in C.
TWINS = [
    ("long *to, const std::array<long, 4> &from, int pe", "shmem::put(to, from, pe);",
     "shmem_putmem(to, from.data(), 32, pe);"),
    ("const shmem::context &on, int (&to)[3], const int *from", "shmem::get(on, to, from, 1);",
     "shmem_ctx_getmem(reinterpret_cast<const shmem_ctx_t &>(on), to, from, 12, 1);"),
    ("int (&data)[5]", "shmem::reduce<shmem::op::max>(shmem::team::world(), data, data);",
     "shmem_int_max_reduce(SHMEM_TEAM_WORLD, data, data, 5);"),
    ("shmem::mutex &lock", "const std::lock_guard guard(lock);",
     "shmem_set_lock(reinterpret_cast<long *&>(lock)); "
     "shmem_clear_lock(reinterpret_cast<long *&>(lock));"),
    ("long *word, int pe", "shmem::atomic_add(word, shmem::g(word, pe), pe);",
     "shmem_long_atomic_add(word, shmem_long_g(word, pe), pe);"),
    ("double *word", "shmem::atomic_add(word, 2, 1); shmem::p(word, 3, 1);",
     "shmemx_double_atomic_add(word, 2, 1); shmem_double_p(word, 3, 1);"),
    ("int *word", "shmem::wait_until(word, shmem::cmp::ge, 4);",
     "shmem_int_wait_until(word, SHMEM_CMP_GE, 4);"),
    ("int (&data)[3]", "shmem::send(shmem::team::world(), data, 1, 7);",
     "shmemx_team_send(SHMEM_TEAM_WORLD, data, 12, 1, 7);"),
    ("long (&to)[2], long *from, size_t (&at)[2], int (&pes)[2]",
     "shmem::gather(to, from, at, pes);", "shmemx_gathermem(to, from, 8, at, pes, 2);"),
    ("const shmem::remote<void(long, long)> &call, long a, long b", "call(1, a, b);",
     "long payload[] = {a, b}; "
     "shmemx_call(reinterpret_cast<const int *>(&call)[4], payload, 16, 1);"),
    ("", "const shmem::runtime runtime;",
     "shmem_init(); std::uncaught_exceptions() > 0 ? weft_finalize_later() : shmem_finalize();"),
]


def function(parameters, body):
    return ("#include <array>\n#include <mutex>\n#include <string>\n#include <shmem.hpp>\n"
            f"void f({parameters}) noexcept {{ {body} }}")


class CxxLayer(TestCase):
    def test_every_part_works(self):
        for name, (compiler, standard) in itertools.product(
                ["cxx_layer.cpp", "cxx_extensions.cpp"], zip(COMPILERS, ["c++17", "c++20"])):
            built = program(name, f"-std={standard}", *STRICT,
                            compiler={"gcc": "g++", "clang": "clang++"}[compiler])
            for env in MEMORY, MIXED, {"SHMEM_CHECK": "1"}:
                result = launch(built, pes=3, env=env, cwd=SCRATCH)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertCountEqual(result.stdout.splitlines(), each_pe("is done", 3))

    def test_it_compiles_to_the_instructions_of_the_c_calls(self):
        def instructions(parameters, body):
            result = compile_text(COMPILERS[0], "c++17", function(parameters, body), "-O2",
                                  "-fno-optimize-sibling-calls", "-S", "-o", "-")
            self.assertIn("shmem", result.stdout, result.stderr)
            return re.findall(r"^\t([a-z]\w*)\s*(shmem\w*)?", result.stdout, re.MULTILINE)

        for parameters, layered, plain in TWINS:
            with self.subTest(layered):
                self.assertCountEqual(instructions(parameters, layered),
                                      instructions(parameters, plain))

    def test_it_names_the_standard_that_it_needs(self):
        result = compile_text(COMPILERS[0], "c++14", "#include <shmem.hpp>", "-fsyntax-only")
        self.assertRegex(re.search("error: .*", result.stderr)[0], r"-std=c\+\+17")

    def test_it_refuses_types_that_cannot_travel(self):
        for body, complaint in [
                ("shmem::symmetric_array<std::string> a(1);", "copy the elements as bytes"),
                ("std::string a[1]; shmem::put(a, a, 0);", "only trivially copyable"),
                ("int a[1]; long b[1]; shmem::get(a, b, 0);", "must have one type"),
                ("shmem::remote call([](int *) {});", "an address means nothing"),
                ("long a[1]; shmem::put_nbi(a, std::array{1L}, 0);", "rvalue")]:
            result = compile_text(COMPILERS[0], "c++17", function("", body), "-fsyntax-only")
            self.assertIn(complaint, result.stderr)


if __name__ == "__main__":
    unittest.main()
