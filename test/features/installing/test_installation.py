"""An installation, through each way that a build finds it.

`make installcheck` names one in WEFT_PREFIX. Otherwise the tests install into a scratch folder.
"""

import os
import pathlib
import re
import shlex
import shutil
import tempfile
import unittest

from support import BUILD, SCRATCH, SOURCE, run

PREFIX = pathlib.Path(os.environ.get("WEFT_PREFIX", SCRATCH / "prefix"))
EXAMPLE = SOURCE / "man/examples/shmem_malloc.c"
FORTRAN_EXAMPLE = SOURCE / "man/examples/shpalloc.f90"
MODULES = pathlib.Path("/usr/share/modules/init/bash")

# Only a build with -fcheck-shmem lets the checker see the store.
RACE = """#include <shmem.h>
    int shared;
    int main(void) {
      shmem_init();
      if (shmem_my_pe() == 0) shmem_int_p(&shared, 1, 1); else shared = 2;
      shmem_finalize();
    }"""

MODULE_USER = """use shmem
    integer, pointer :: p
    call shmem_init()
    call shmem_allocate(p)
    call shmem_p(p, 7 + shmem_my_pe(), 1 - shmem_my_pe())
    call shmem_barrier_all()
    if (shmem_my_pe() == 0) print '(i0)', p
    call shmem_finalize()
    end
    """
COARRAY_USER = """integer :: x[*]
    x = 6 + this_image()
    sync all
    if (this_image() == 1) print '(i0)', x[2]
    end
    """


def make(target, prefix):
    folders = {"bindir": "bin", "libdir": "lib", "includedir": "include", "datadir": "share",
               "mandir": "share/man", "docdir": "share/doc/weft", "prefix": ""}
    return run("make", "-C", BUILD, target, "DESTDIR=",
               *(f"{name}={prefix / folder}" for name, folder in folders.items()),
               env={"MAKEFLAGS": ""}, timeout=300)


def setUpModule():
    if "WEFT_PREFIX" not in os.environ:
        result = make("install", PREFIX)
        assert result.returncode == 0, result.stderr


def installed(name):
    return next(PREFIX.rglob(name))


class Installation(unittest.TestCase):
    def setUp(self):
        self.folder = tempfile.mkdtemp(dir=SCRATCH)
        pathlib.Path(self.folder, "idle.c").write_text("int main(void) { return 0; }")
        pathlib.Path(self.folder, "race.c").write_text(RACE)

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

    def assert_shows_the_race(self, name):
        result = run(installed("bin/oshrun"), "--check", "--timeout", 50, "-np", 2, name,
                     cwd=self.folder)
        self.assertRegex(result.stderr, r"(?s)race.*store")

    def pkg_config(self, *arguments):
        return shlex.split(self.succeed("pkg-config", *arguments,
                                        env={"PKG_CONFIG_PATH": str(installed("weft.pc").parent)}))

    def test_the_wrapper(self):
        self.succeed(installed("oshcc"), EXAMPLE, "-lsma")
        self.assert_runs()

    def test_the_wrapper_with_race_checking(self):
        self.succeed(installed("oshcc"), "-fcheck-shmem", EXAMPLE)
        self.assertIn(str(installed("libweft-check.so.0")), self.succeed("ldd", "a.out"))
        self.assert_runs()

    def test_the_library_is_versioned(self):
        described = self.succeed("readelf", "-dW", "--dyn-syms", installed("libweft.so"))
        self.assertIn("soname: [libweft.so.0]", described)
        self.assertIn(" shmem_init@@WEFT_0.1", described)

    def test_the_names_of_other_libraries(self):
        folder = installed("libweft.so").parent
        self.succeed("cc", EXAMPLE, *self.pkg_config("--cflags", "osss-ucx"), f"-L{folder}",
                     f"-Wl,-rpath,{folder}", "-lsma", "-lshmem", "-loshmem")
        self.assert_runs()
        for module in "sandia-openshmem >= 1.4", "osss-ucx":
            self.assertEqual(self.pkg_config("--libs", module), self.pkg_config("--libs", "weft"))

    def test_pkg_config(self):
        flags = self.pkg_config("--cflags", "--libs", "weft >= 0.1")
        self.succeed("cc", EXAMPLE, *flags)
        self.assert_runs()
        self.succeed("cc", "-Wl,--as-needed", "idle.c", "-o", "idle", *flags)
        self.assert_loads_weft("idle")

    def test_pkg_config_with_race_checking(self):
        for compiler, module in ("gcc", "weft-check"), ("clang", "weft-check-clang"):
            with self.subTest(compiler):
                if not shutil.which(compiler):
                    self.skipTest(f"needs {compiler}")
                self.succeed(compiler, "-c", "race.c", *self.pkg_config("--cflags", module))
                self.succeed(compiler, "race.o", *self.pkg_config("--libs", module))
                self.assert_shows_the_race("./a.out")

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

            find_library(library NAMES oshmem sma)
            find_path(headers shmem.h)
            add_executable(by_name "{EXAMPLE}")
            target_include_directories(by_name PRIVATE ${{headers}})
            target_link_libraries(by_name ${{library}})

            find_package(PkgConfig REQUIRED)
            pkg_check_modules(sandia REQUIRED IMPORTED_TARGET sandia-openshmem)
            add_executable(by_module "{EXAMPLE}")
            target_link_libraries(by_module PkgConfig::sandia)

            find_package(Weft 0.1 REQUIRED)
            add_executable(race race.c)
            target_link_libraries(race Weft::check)

            link_libraries(Weft::shmem)
            add_link_options(-Wl,--as-needed)
            add_executable(idle idle.c)
            add_executable(a.out "{EXAMPLE}")
            {f'add_executable(f.out "{FORTRAN_EXAMPLE}")' if has_fortran else ""}""")
        self.succeed("cmake", f"-DCMAKE_PREFIX_PATH={PREFIX}", ".", env={"MAKEFLAGS": ""})
        self.succeed("cmake", "--build", ".", env={"MAKEFLAGS": ""}, timeout=300)
        for name in "./a.out", "./by_name", "./by_module":
            self.assert_runs(name)
        self.assert_shows_the_race("./race")
        self.assert_loads_weft("idle")
        if has_fortran:
            self.assert_runs("./f.out", "the last sample is 1.5\n")

    def write_fortran_programs(self):
        if not any(PREFIX.rglob("shmem.mod")):
            self.skipTest("needs gfortran 11 or later")
        pathlib.Path(self.folder, "module.f90").write_text(MODULE_USER)
        pathlib.Path(self.folder, "coarrays.f90").write_text(COARRAY_USER)
        return shlex.split(self.succeed(installed("oshfort"), "-show"))[0]

    def assert_each_route_serves(self, name, flags, module, target):
        compiler = self.write_fortran_programs()
        self.succeed(installed("oshfort"), *flags, f"{name}.f90", "-o", "by_wrapper")
        self.assert_runs("./by_wrapper", "8\n")
        self.succeed(compiler, f"{name}.f90", *self.pkg_config("--cflags", "--libs", module))
        self.assert_runs("./a.out", "8\n")
        if not shutil.which("cmake"):
            self.skipTest("needs cmake")
        self.build_with_cmake(compiler, name, target)

    def build_with_cmake(self, compiler, name, target, first=""):
        pathlib.Path(self.folder, "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.16)
            project(example Fortran)
            {first}
            find_package(Weft REQUIRED)
            add_executable(by_cmake {name}.f90)
            target_link_libraries(by_cmake {target})""")
        settings = {"MAKEFLAGS": "", "FC": compiler}
        self.succeed("cmake", f"-DCMAKE_PREFIX_PATH={PREFIX}", ".", env=settings)
        self.succeed("cmake", "--build", ".", env=settings, timeout=300)
        self.assert_runs("./by_cmake", "8\n")

    def test_the_fortran_module(self):
        self.assert_each_route_serves("module", [], "weft-fortran", "Weft::fortran")

    def test_coarrays(self):
        self.assert_each_route_serves("coarrays", ["-fcoarray=lib"], "weft-coarrays",
                                      "Weft::coarrays")

    @unittest.skipUnless(shutil.which("cmake"), "needs cmake")
    def test_cmake_compiles_the_module_for_another_gfortran(self):
        self.build_with_cmake(self.write_fortran_programs(), "module", "Weft::fortran",
                              first="set(CMAKE_Fortran_COMPILER_VERSION 99.1)")
        self.assertTrue(any(pathlib.Path(self.folder).rglob("weft-gfortran-99/shmem.mod")))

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

    @unittest.skipUnless(shutil.which("man") and shutil.which("groff"), "needs man and groff")
    def test_man_weft_leads_to_the_rest(self):
        page = installed("weft.7")
        self.assertEqual(run("groff", "-man", "-Tutf8", "-ww", "-z", page).stderr, "")
        text = " ".join(self.succeed("man", "-M", page.parents[1], "weft").split())
        for entry in ("oshrun(1) run an OpenSHMEM program", "shmem_put(3) write to another",
                      "shmem.hpp(3) a C++17 layer", "tutorial.md Tutorial"):
            self.assertIn(entry, text)
        for name in installed("tutorial.md").parent, installed("hello.c"):
            self.assertIn(str(name), page.read_text())
        self.assertNotRegex(page.read_text(), r"%\w+%")

    def test_the_guides_are_installed_with_their_pictures(self):
        guides = installed("tutorial.md").parent
        self.assertCountEqual(os.listdir(guides), os.listdir(SOURCE / "docs"))


class SharedPrefix(unittest.TestCase):
    """Another OpenSHMEM library has some of the same names."""

    def setUp(self):
        self.prefix = pathlib.Path(tempfile.mkdtemp(dir=SCRATCH))
        self.theirs = {}

    def add_theirs(self, name, text="another package's\n"):
        file = self.prefix / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        file.write_text(text)
        self.theirs[name] = text

    def assert_only_theirs_are_there(self):
        found = {str(path.relative_to(self.prefix)): path for path in self.prefix.rglob("*")
                 if not path.is_dir()}
        self.assertCountEqual(found, self.theirs)
        self.assertEqual({name: path.read_text() for name, path in found.items()}, self.theirs)

    def assert_makes(self, target):
        result = make(target, self.prefix)
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_nothing_is_installed_if_a_name_that_weft_needs_is_taken(self):
        for name in ("bin/oshrun", "bin/oshcc", "include/shmem.h", "include/mpp/shmem.h",
                     "share/man/man1/oshCC.1", "share/man/man3/shmem_int_put.3"):
            with self.subTest(name):
                self.setUp()
                self.add_theirs(name)
                result = make("install", self.prefix)
                self.assertNotEqual(result.returncode, 0)
                self.assertIn(f"{self.prefix / name} belongs to another package", result.stderr)
                self.assert_only_theirs_are_there()

    def test_their_files_survive_installing_twice_and_uninstalling(self):
        for name in ("lib/liboshmem.so", "lib/libsma.a", "lib/pkgconfig/osss-ucx.pc",
                     "share/bash-completion/completions/oshrun"):
            self.add_theirs(name)
        self.assert_makes("install")
        self.assert_makes("install")
        self.assertFalse((self.prefix / "lib/libsma.so").exists())
        self.assertTrue((self.prefix / "lib/libshmem.so").samefile(self.prefix / "lib/libweft.so"))

        # These are installed over Weft's.
        for name in ("bin/oshrun", "bin/oshcc", "include/shmem.h", "include/mpp/shmem.h",
                     "lib/libshmem.so", "lib/pkgconfig/sandia-openshmem.pc",
                     "share/man/man1/oshrun.1", "share/man/man3/shmem_char_put.3"):
            self.add_theirs(name)
        self.add_theirs("share/man/man3/shmem_int_put.3", ".so man3/shmem_char_put.3\n")
        self.assert_makes("uninstall")
        self.assert_only_theirs_are_there()


class Recipes(unittest.TestCase):
    def test_they_have_the_version_of_configure(self):
        version = re.search(r"AC_INIT\(.*?, \[(.*?)\]", (SOURCE / "configure.ac").read_text())[1]
        self.assertRegex((SOURCE / "debian/changelog").read_text(), rf"^weft \({version}\)")
        recipe = (SOURCE / "share/spack_repo/weft/packages/weft/package.py").read_text()
        self.assertEqual(set(re.findall(r'(?:weft[@-]|version\(")([\d.]+\d)', recipe)), {version})


if __name__ == "__main__":
    unittest.main()
