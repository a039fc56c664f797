"""oshcc and its C++ twins."""

import os
import pathlib
import shlex
import tempfile
import unittest

from support import BUILD, SCRATCH, SOURCE, run

EXAMPLE = SOURCE / "man/examples/shmem_info_get_name.c"
GREETING = "Weft implements OpenSHMEM 1.6\n"


class Wrappers(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(tempfile.mkdtemp(prefix="with space ", dir=SCRATCH))

    def succeed(self, *command, **options):
        result = run(*command, cwd=self.folder, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def shown(self, *command, **options):
        return shlex.split(self.succeed(*command, **options).stdout)

    def assert_greets(self):
        self.assertEqual(self.succeed("./a.out", env={"LD_LIBRARY_PATH": ""}).stdout, GREETING)

    def test_compiling_and_linking_apart(self):
        self.assertEqual(self.succeed("oshcc", "-c", EXAMPLE, "-o", "a b.o").stderr, "")
        self.succeed("oshcc", self.folder / "a b.o")
        self.assert_greets()

    def test_every_cxx_name_links_the_cxx_and_maths_libraries(self):
        (self.folder / "main.cpp").write_text(
            "#include <math.h>\n#include <mpp/shmem.h>\n"
            "int main(int n, char **) { delete new int(cbrt(n)); shmem_pcontrol(0); }\n")
        for name in ("oshc++", "oshCC", "oshcxx"):
            self.succeed(name, "main.cpp")
            self.succeed("./a.out")

    def test_the_language_standard_is_the_compilers_own(self):
        question = "-E", "-P", "-xc++", "-"
        answers = [self.succeed(compiler, *question, input="__cplusplus\n").stdout
                   for compiler in ("oshc++", self.shown("oshc++", "--showme")[0])]
        self.assertEqual(*answers)

    def test_arguments_keep_their_spaces_and_quotes(self):
        arguments = ["-DA=two  words", "-DB='*'", "-DC=\"$HOME\""]
        result = self.succeed("oshcc", "-E", "-P", *arguments, "-", input="A B C\n")
        self.assertEqual(result.stdout.strip(), "two words '*' \"$HOME\"")
        self.assertLessEqual({*arguments, ""}, set(self.shown("oshcc", "-show", *arguments, "")))

    def test_modes_that_do_not_link_get_no_link_flags(self):
        for mode in ("-c", "-E", "-S", "-M", "-MM", "-fsyntax-only"):
            self.assertNotIn("-lweft", self.shown("oshcc", "--showme", mode, "a.c"), mode)
        for words in (["-MD"], ["-shared"], ["-Xlinker", "-E"]):
            self.assertIn("-lweft", self.shown("oshcc", "--showme", *words, "a.c"), words)

    def test_an_options_value_is_passed_as_it_is(self):
        for words in "-Xlinker -l -Xlinker m", "-o -o -Xlinker -lsma":
            self.assertIn(words, " ".join(self.shown("oshcc", "--showme", "a.o", *words.split())))

    def test_questions_to_the_compiler_link_nothing(self):
        self.assertIn("version", self.succeed("oshcc", "-v").stderr)
        self.assertRegex(self.succeed("oshc++", "--version").stdout, r"\d+\.\d+")
        self.assertIn("no input files", run("oshcc", env={"LC_ALL": "C"}).stderr)

    def test_a_shared_object_needs_the_library_even_if_it_calls_nothing(self):
        self.succeed("oshcc", "-shared", "-fPIC", "-Wl,--as-needed", "-x", "c", "-", input="int i;")
        self.assertRegex(self.succeed("readelf", "-d", "a.out").stdout, r"NEEDED.*libweft")

    def test_other_names_of_the_library(self):
        self.succeed("oshcc", EXAMPLE, "-lsma", "-lshmem", "-loshmem", "-l", "sma", "-l", "m")
        self.assert_greets()
        self.assertNotIn("shmem", self.succeed("readelf", "-d", "a.out").stdout)

    def test_shown_flags_are_enough_for_a_plain_compiler(self):
        compiler = self.shown("oshcc", "--showme")[0]
        self.succeed(compiler, *self.shown("oshcc", "--showme:compile"), "-c", EXAMPLE, "-o", "a.o")
        self.succeed(compiler, "a.o", *self.shown("oshcc", "--showme:link"))
        self.assert_greets()

    def test_choosing_the_compiler(self):
        settings = {"WEFT_CC": "ccache one", "WEFT_CXX": "two"}
        self.assertEqual(self.shown("oshcc", "-show", env=settings)[:2], ["ccache", "one"])
        self.assertEqual(self.shown("oshcxx", "-show", env=settings)[0], "two")
        self.succeed("oshcc", "-c", EXAMPLE, env={"CC": "oshcc", "WEFT_CC": "oshcc"}, timeout=20)

    @unittest.skipUnless((BUILD / "bin/oshfort").exists(), "Weft was configured without Fortran")
    def test_the_last_coarray_option_decides_on_the_runtime(self):
        for question in ["-show", "a.f90"], ["--showme:link"]:
            words = self.shown("oshfort", "-fcoarray=single", "-fcoarray=lib", *question)
            self.assertLess(words.index("-lweft-caf"), words.index("-lweft"))
        for options in [], ["-fcoarray=lib", "-fcoarray=single"], ["-fcoarray=lib", "-c"]:
            words = self.shown("oshfort", "-show", *options, "a.f90")
            self.assertNotIn("-lweft-caf", words)
            self.assertLessEqual(set(options), set(words))

    @unittest.skipUnless(any(BUILD.glob("include/weft/*/shmem.mod")), "needs gfortran 11 or later")
    def test_the_module_is_compiled_once_for_another_gfortran(self):
        other = SCRATCH / "other-gfortran"
        other.write_text('#!/bin/sh\n[ "$1" != -dumpversion ] || exec echo 99.1\n'
                         f'exec {self.shown("oshfort", "-show")[0]} "$@"\n')
        other.chmod(0o755)
        (self.folder / "a.f90").write_text("use shmem\nprint '(a)', SHMEM_VENDOR_STRING\nend\n")
        settings = {"WEFT_FC": str(other), "XDG_CACHE_HOME": str(self.folder / "cache")}
        self.succeed("oshfort", "a.f90", env=settings)
        self.assertEqual(self.succeed("./a.out").stdout, "Weft\n")
        [module] = self.folder.glob("cache/weft/gfortran-99-*/*")
        written = module.stat().st_mtime_ns
        self.assertIn(f"-I{module.parent}", self.shown("oshfort", "-show", env=settings))
        self.assertEqual(module.stat().st_mtime_ns, written)

        settings["XDG_CACHE_HOME"] = str(self.folder / "a.f90")
        self.assertIn("set XDG_CACHE_HOME",
                      run("oshfort", "a.f90", env=settings, cwd=self.folder).stderr)

    def test_mistakes_are_explained(self):
        for arguments, settings, message in (
                (["a.c"], {"WEFT_CC": "no-such-cc"}, "oshcc: the compiler no-such-cc was not"),
                (["--showme:all"], {}, "oshcc: --showme:all is unknown"),
                (["-static", "a.c"], {}, "oshcc: -static cannot work"),
                (["a.c", "-l"], {}, "oshcc: -l needs"),
                (["missing.c"], {}, "missing.c")):
            result = run("oshcc", *arguments, env=settings, cwd=self.folder)
            self.assertEqual(result.returncode, 1)
            self.assertIn(message, result.stderr)

    def test_a_staged_installation_uses_its_own_files_and_uninstalls(self):
        stage = tempfile.mkdtemp(dir=SCRATCH)
        make = ["make", "-C", BUILD, f"DESTDIR={stage}"]
        self.succeed(*make, "install", env={"MAKEFLAGS": ""}, timeout=300)
        wrapper = next(pathlib.Path(stage).rglob("oshcc"))
        self.assertNotIn(stage, wrapper.read_text())
        for name in ("oshcc", "oshc++", "oshCC", "oshcxx"):
            self.assertNotIn(str(BUILD), self.succeed(wrapper.with_name(name), "-show").stdout)
        self.succeed(wrapper, "-include", "mpp/pshmem.h", "-include", "mpp/shmemx.h", EXAMPLE)
        self.assertIn(stage, self.succeed("readelf", "-d", "a.out").stdout)
        self.assert_greets()
        self.succeed(*make, "uninstall", env={"MAKEFLAGS": ""})
        self.assertEqual([name for _, _, names in os.walk(stage) for name in names], [])


if __name__ == "__main__":
    unittest.main()
