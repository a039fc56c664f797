"""The public headers: what they declare, and what compiles against them."""

import functools
import re
import shutil
import unittest

from job_support import MEMORY, MIXED, launch
from support import BUILD, SCRATCH, SOURCE, program, run, source_of

COMPILERS = [name for name in ("gcc", "clang") if shutil.which(name)]
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
INLINE = "-DWEFT_INLINE_SHMEM"  # What the wrappers make of -finline-shmem.
INCLUDES = [f"-I{BUILD}/include", f"-I{SOURCE}/include"]
HEADERS = ["shmem.h", "shmemx.h", "pshmem.h", "mpp/shmem.h", "mpp/shmemx.h", "mpp/pshmem.h"]

# Return type, name and parameters of each routine.
PROTOTYPES, MORE_PROTOTYPES, OLDEST_PROTOTYPES = (
    re.findall(r"^(\w.*?)(\w+)\((.*)\) WEFT_ROUTINE", (BUILD / "include" / name).read_text(),
               re.MULTILINE) for name in ("shmem.h", "shmemx.h", "shmem-compat.h"))
EXTENSIONS = [row for row in MORE_PROTOTYPES
              if re.search("_(atomic|request)_|_notify|_when|_gather|_scatter", row[1])
              and not re.search("_atomic_(fetch_)?(and|or|xor)$", row[1])]
NAMES = {name for _, name, _ in PROTOTYPES}
VENDOR_NAMES = {name for _, name, _ in MORE_PROTOTYPES + OLDEST_PROTOTYPES}

# The name of each type, and of the standard type that it is on LP64.
TYPES = {name: name for name in "char schar short int long longlong uchar ushort uint ulong "
         "ulonglong float double longdouble complexf complexd".split()}
TYPES.update(int8="schar", int16="short", int32="int", int64="long", uint8="uchar",
             uint16="ushort", uint32="uint", uint64="ulong", size="ulong", ptrdiff="long")


def compile_text(compiler, standard, text, *flags):
    language = "c++" if "++" in standard else "c"
    return run(compiler, f"-std={standard}", *INCLUDES, *flags, "-x", language, "-", input=text)


def including(*headers):
    return "".join(f"#include <{header}>\n" for header in headers)


def profiler():
    """Defines every routine, by its exact prototype, to print its name."""
    lines = [including("shmemx.h", "pshmem.h", "stdio.h", "stdlib.h")]
    for returns, name, parameters in PROTOTYPES + EXTENSIONS:
        ending = "" if returns == "void " else "return 0;"
        if name == "shmem_global_exit":
            ending = "exit(0);"
        declarator = f"({name})" if name in ("shmem_wait_until", "shmem_swap") else name
        lines.append(f'{returns}{declarator}({parameters}) {{ puts("{name}"); {ending} }}')
    return "\n".join(lines)


@functools.lru_cache(maxsize=None)
def profiler_object():
    output = SCRATCH / "profiler.o"
    result = compile_text(COMPILERS[0], "c11", profiler(), "-c", "-o", output)
    assert result.returncode == 0, result.stderr
    return output


def generic_calls():
    """A program that makes every typed call by its generic name, and the routines it must reach."""
    calls, expected = [], []
    for _, name, parameters in PROTOTYPES + EXTENSIONS:
        match = re.fullmatch(rf"(shmemx?)_(?:ctx_)?({'|'.join(TYPES)})_(\w+)", name)
        if not match or match[3] == "wait" or match[3].endswith("to_all"):
            continue
        types = [re.sub(r"\w+$", "", parameter) for parameter in parameters.split(", ")]
        if match[3] in ("wait_until", "test"):
            types[0] = f"volatile {types[0]}"
        calls.append(f"{match[1]}_{match[3]}({', '.join(f'({type})0' for type in types)});")
        standard_name = name.replace(f"_{match[2]}_", f"_{TYPES[match[2]]}_")
        if re.search(r"_(int|long)_atomic_(fetch_)?(and|or|xor)", standard_name):
            standard_name = standard_name.replace("_int_", "_int32_").replace("_long_", "_int64_")
        expected.append(standard_name if standard_name in NAMES | VENDOR_NAMES else name)
    return including("shmemx.h") + "int main(void) {\n" + "\n".join(calls) + "\n}", expected


class Headers(unittest.TestCase):
    def assert_compiles(self, compiler, standard, text, *flags):
        result = compile_text(compiler, standard, text, *flags)
        self.assertEqual((result.returncode, result.stderr[:2000]), (0, ""), (compiler, standard))

    def routines_called(self, compiler, standard, text, *flags):
        calls = SCRATCH / "calls"
        self.assert_compiles(compiler, standard, text, *flags, profiler_object(), "-o", calls)
        return run(calls).stdout.split()

    def test_old_programs_are_clean_in_every_standard(self):
        text = source_of("old_and_odd_calls.c").read_text()
        for compiler in COMPILERS:
            for standard in "c89 c99 c11 c17 c++98 c++11 c++14 c++17 c++20".split():
                for flags in [], [INLINE]:
                    self.assert_compiles(compiler, standard, text, *STRICT, *flags, "-fsyntax-only")

    def test_headers_work_alone_and_together_in_any_order(self):
        use = "int main(void) { return shmem_my_pe(); }\n"
        for header in HEADERS:
            self.assert_compiles(COMPILERS[0], "c11", including(header) + use, "-fsyntax-only")
        for compiler in COMPILERS:
            for standard, order in (("c89", 1), ("c17", -1), ("c++98", -1), ("c++20", 1)):
                self.assert_compiles(compiler, standard, including(*HEADERS[::order]) + use,
                                     *STRICT, INLINE, "-fsyntax-only")

    def test_no_stray_macros(self):
        for standard in ("c11", "c++17"):
            ours, system = (
                set(re.findall(r"#define (\w+)", compile_text(
                    COMPILERS[0], standard, including(*headers), INLINE, "-E", "-dM").stdout))
                for headers in (HEADERS, ["stddef.h", "stdint.h"]))
            self.assertIn("SHMEM_TEAM_WORLD", ours)
            stray = [name for name in ours - system
                     if not re.match("_?SHMEMX?_|shmemx?_|WEFT_", name)]
            self.assertEqual(stray, [])

    def test_python_extensions_are_told_what_shmem4py_would_redefine(self):
        text = "#define Py_PYTHON_H\n" + including("shmem.h")
        names = re.findall(r"#define PySHMEM_HAVE_(\w+) 1",
                           compile_text(COMPILERS[0], "c11", text, "-E", "-dM").stdout)
        self.assertLessEqual({"shmem_team_t", "shmem_reduce", "shmem_put_signal"}, set(names))

    def test_names_that_bale_takes_for_crays_have_crays_signatures(self):
        sent, received = "const void *, size_t *, size_t *", "void *, size_t *, size_t *"
        crays = {"alltoallv": f"{received}, {sent}, int, int, int, long *",
                 "alltoallv_packed": f"void *, size_t, size_t *, {sent}, int, int, int, long *",
                 "team_alltoallv": f"{received}, {sent}, shmem_team_t, long *",
                 "team_create_strided": "int, int, int, shmem_team_t *",
                 "team_split": "shmem_team_t, int, int, shmem_team_t *",
                 "team_destroy": "shmem_team_t *"}
        text = "".join(f"void shmemx_{name}({types});\n" for name, types in crays.items())
        self.assertLessEqual({f"shmemx_{name}" for name in crays}, VENDOR_NAMES)
        self.assert_compiles(COMPILERS[0], "c11", including("shmemx.h") + text, "-fsyntax-only")

    def test_generic_names_take_signed_types_and_contexts(self):
        for env in MEMORY, MIXED, {"SHMEM_CHECK": "1", **MIXED}:
            result = launch(program("other_names.c", *STRICT), env=env)
            self.assertEqual((result.returncode, result.stdout.count("is done")), (0, 2),
                             result.stderr)

    def test_a_program_may_have_a_variable_called_my_pe(self):
        text = including("shmemx.h") + "int my_pe, num_pes; int main(void) { return my_pe++; }"
        built = run("oshcc", "-fcommon", "-xc", "-", "-o", SCRATCH / "own", input=text)
        self.assertEqual((built.returncode, built.stderr), (0, ""))
        self.assertEqual(run(SCRATCH / "own").returncode, 0)

    @unittest.skipUnless(shutil.which("mpicc.openmpi"), "needs Debian's Open MPI")
    def test_what_open_mpi_declares_links_here(self):
        folders = run("mpicc.openmpi", "--showme:incdirs").stdout.split()
        text = run(COMPILERS[0], "-E", *(f"-I{folder}" for folder in folders), "-xc", "-",
                   input=including("shmem.h", "shmemx.h")).stdout
        theirs = set(re.findall(r"\b(shmemx?_\w+|my_pe|num_pes|globalexit) ?\(", text))
        self.assertGreater(len(theirs), 500)
        # Version 4 declares these two, but its library lacks them.
        theirs -= {"shmem_broadcast", "shmemx_alltoall_global_nb"}
        self.assertEqual(theirs - NAMES - VENDOR_NAMES, set())

    def test_a_profiler_may_define_every_routine(self):
        for compiler in COMPILERS:
            for standard in ("c11", "c++17"):
                self.assert_compiles(compiler, standard, profiler(), "-Wall", "-fsyntax-only")

    def test_generic_names_choose_the_typed_routine(self):
        text, expected = generic_calls()
        self.assertGreater(len(expected), 2300)
        for standard in ("c11", "c++11"):
            called = self.routines_called(COMPILERS[0], standard, text, "-w")
            # In C++ the old C function shmem_swap is itself the overload for long.
            called = ["shmem_long_swap" if name == "shmem_swap" else name for name in called]
            self.assertEqual(called, expected)

    def test_awkward_arguments(self):
        for name, standard in (("generic_arguments.c", "c11"), ("overload_arguments.cpp", "c++98")):
            text = source_of(name).read_text()
            expected = re.findall(r"/\* (shmem_\w+) \*/", text)
            for compiler in COMPILERS:
                driver = compiler if standard == "c11" else {"gcc": "g++"}.get(compiler, "clang++")
                self.assertEqual(self.routines_called(driver, standard, text, *STRICT), expected)

    def test_wrong_types_are_rejected(self):
        for standard, call in (
                ("c11", "shmem_atomic_inc(SHMEM_CTX_DEFAULT, (float *)p, 0)"),
                ("c11", "shmem_put(p, p, 1, 0)"),
                ("c11", "shmem_wait_until((double *)p, SHMEM_CMP_EQ, 0)"),
                ("c11", "shmem_int_wait_until((double *)p, SHMEM_CMP_EQ, 0)"),
                ("c++17", "shmem_int_wait_until((double *)p, SHMEM_CMP_EQ, 0)"),
                ("c++17", "shmem_sum_reduce(0, (Box<double> *)p, (Box<double> *)p, 1)")):
            box = "template <class T> struct Box {};" if "++" in standard else ""
            text = f"{including('shmem.h')}{box} void f(void *p) {{ {call}; }}"
            result = compile_text(COMPILERS[0], standard, text, "-Werror", "-fsyntax-only")
            self.assertRegex(result.stderr, "weft_no_routine|compatible|static_cast|imag", call)

    def test_deprecated_names_warn_on_request(self):
        old = including("shmem.h") + "void f(int *p) { shmem_fadd(p, 1, 0); }"
        new = including("shmem.h") + "void f(int *p) { shmem_wait_until(p, 1, 0); shmem_sync(0); }"
        flags = ["-DSHMEM_WARN_DEPRECATED", "-fsyntax-only"]
        for standard in ("c11", "c++17"):
            self.assert_compiles(COMPILERS[0], standard, old, *STRICT, "-fsyntax-only")
            self.assert_compiles(COMPILERS[0], standard, new, *flags)
            self.assertIn("deprecated", compile_text(COMPILERS[0], standard, old, *flags).stderr)

    def test_the_library_exports_exactly_what_is_declared(self):
        symbols = run("nm", "-D", "--defined-only", BUILD / ".libs/libweft.so").stdout
        exported = {name: kind for kind, name in re.findall(r" ([^A]) (\w+)\S*$", symbols, re.M)}
        # test_module.py compares these with the Fortran module.
        exported = {name: kind for name, kind in exported.items() if not name.startswith("weft_f_")}
        self.assertGreaterEqual(len(NAMES), 1788)
        fortran = {name for name in exported if re.fullmatch("[^p].*[^_]_", name)}
        names = NAMES | VENDOR_NAMES | fortran
        expected = {**{name: "W" for name in names}, **{f"p{name}": "T" for name in names},
                    **{f"{name}_": "W" for name in fortran}}
        expected.update(weft_layout_1="B", PMIx_Initialized="T", PMIx_Finalize="T")
        # For oshinfo, the hooks and the coarray library.
        expected.update(weft_inspect="T", weft_instrument="T", weft_join_images="T")
        # For shmem.hpp.
        expected.update(weft_free_later="T", weft_discard_later="T", weft_finalize_later="T",
                        weft_file_dropped="T", weft_is_constant="T",
                        weft_allow_private_buffers="T", weft_await_reply="T",
                        weft_enter_header="T", weft_leave_header="T")
        self.assertEqual(sorted(exported.items() ^ expected.items())[:20], [])


if __name__ == "__main__":
    unittest.main()
