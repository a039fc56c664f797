"""An installation, through each way that a build finds it.

`make installcheck` names one in WEFT_PREFIX. Otherwise the tests install into a scratch folder.
"""

import os
import pathlib
import shlex
import shutil
import tempfile
import unittest

from support import BUILD, SCRATCH, SOURCE, run

PREFIX = pathlib.Path(os.environ.get("WEFT_PREFIX", SCRATCH / "prefix"))
EXAMPLE = SOURCE / "man/examples/shmem_malloc.c"
FORTRAN_EXAMPLE = SOURCE / "man/examples/shpalloc.f90"
MODULES = pathlib.Path("/usr/share/modules/init/bash")


def setUpModule():
    if "WEFT_PREFIX" not in os.environ:
        folders = {"bindir": "bin", "libdir": "lib", "includedir": "include", "datadir": "share",
                   "mandir": "share/man", "prefix": ""}
        run("make", "-C", BUILD, "install", "DESTDIR=",
            *(f"{name}={PREFIX / folder}" for name, folder in folders.items()),
            env={"MAKEFLAGS": ""}, timeout=300, check=True)


def installed(name):
    return next(PREFIX.rglob(name))


class Installation(unittest.TestCase):
    def setUp(self):
        self.folder = tempfile.mkdtemp(dir=SCRATCH)
        pathlib.Path(self.folder, "idle.c").write_text("int main(void) { return 0; }")

    def succeed(self, *command, **options):
        result = run(*command, cwd=self.folder, **options)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def assert_runs(self, name="./a.out", output="the last square is 1\n"):
        self.assertIn(str(installed("libweft.so.0")), self.succeed("ldd", name))
        printed = self.succeed(installed("bin/oshrun"), "--timeout", 20, "-np", 2, name)
        self.assertEqual(printed, output)

    def assert_loads_weft(self, name):
        self.assertIn("libweft.so.0", self.succeed("readelf", "-d", name))

    def test_the_wrapper(self):
        self.succeed(installed("oshcc"), EXAMPLE, "-lsma")
        self.assert_runs()

    def test_the_wrapper_with_race_checking(self):
        self.succeed(installed("oshcc"), "-fcheck-shmem", EXAMPLE)
        self.assertIn(str(installed("libweft-check.so.0")), self.succeed("ldd", "a.out"))
        self.assert_runs()

    def test_the_library_is_versioned_and_takes_no_other_librarys_name(self):
        described = self.succeed("readelf", "-dW", "--dyn-syms", installed("libweft.so"))
        self.assertIn("soname: [libweft.so.0]", described)
        self.assertIn(" shmem_init@@WEFT_0.1", described)
        self.assertEqual([*PREFIX.rglob("lib*shmem.*"), *PREFIX.rglob("libsma.*")], [])

    def test_pkg_config(self):
        flags = self.succeed("pkg-config", "--cflags", "--libs", "weft >= 0.1",
                             env={"PKG_CONFIG_PATH": str(installed("weft.pc").parent)})
        self.succeed("cc", EXAMPLE, *shlex.split(flags))
        self.assert_runs()
        self.succeed("cc", "-Wl,--as-needed", "idle.c", "-o", "idle", *shlex.split(flags))
        self.assert_loads_weft("idle")

    @unittest.skipUnless(shutil.which("cmake"), "needs cmake")
    def test_cmake(self):
        has_fortran = any(PREFIX.rglob("oshfort"))
        pathlib.Path(self.folder, "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.16)
            project(example C {"Fortran" if has_fortran else ""})
            find_package(Weft 99 QUIET)
            if(Weft_FOUND)
              message(FATAL_ERROR "a version that does not exist was found")
            endif()
            find_package(Weft 0.1 REQUIRED)
            link_libraries(Weft::shmem)
            add_link_options(-Wl,--as-needed)
            add_executable(idle idle.c)
            add_executable(a.out "{EXAMPLE}")
            {f'add_executable(f.out "{FORTRAN_EXAMPLE}")' if has_fortran else ""}""")
        self.succeed("cmake", f"-DCMAKE_PREFIX_PATH={PREFIX}", ".", env={"MAKEFLAGS": ""})
        self.succeed("cmake", "--build", ".", env={"MAKEFLAGS": ""})
        self.assert_runs()
        self.assert_loads_weft("idle")
        if has_fortran:
            self.assert_runs("./f.out", "the last sample is 1.5\n")

    @unittest.skipUnless(MODULES.exists(), "needs environment-modules")
    def test_the_module_file(self):
        script = '. "$0" && module use "$1" && module load weft && oshcc "$2" && man -w shmem_put'
        found = self.succeed("bash", "-c", script, MODULES,
                             installed("modulefiles"), EXAMPLE)
        self.assertEqual(found, f"{installed('shmem_put.3')}\n")
        self.assert_runs()

    def test_completion(self):
        script = '. "$0" && _oshrun "$@" && echo "${COMPREPLY[*]}"'
        for previous, word, offered in (("oshrun", "--hostf", "--hostfile"), ("4", "-np", "-np"),
                                        ("--bind-to", "n", "numa none"), ("4", "./pr", "")):
            self.assertEqual(self.succeed("bash", "-c", script, installed("completions/oshrun"),
                                          installed("bin/oshrun"), word, previous), offered + "\n")


if __name__ == "__main__":
    unittest.main()
