"""configure takes the least version of each dependency that the manual states, and no older one."""

import pathlib
import re
import tempfile
import unittest

from support import SCRATCH, SOURCE, run

PAGE = (SOURCE / "docs/installing.md").read_text()
LEAST = {name: version for version, name in
         re.findall(r"^\|.*\| ([\d.]+) \|.*`--with-(\w+)=DIR`", PAGE, re.MULTILINE)}


def macros(prefix, *names):
    return "\n".join(f"#define {prefix}{name} {{{place}}}" for place, name in enumerate(names))


# For each dependency: the release before the least, and a header that states a version as its does.
DEPENDENCIES = {
    "libfabric": ("1.10.1", "rdma/fabric.h",
                  macros("FI_", "MAJOR_VERSION", "MINOR_VERSION", "REVISION_VERSION")),
    "pmix": ("3.2.2", "pmix.h",
             macros("PMIX_VERSION_", "MAJOR", "MINOR", "RELEASE").replace("}", "}L")),
    "hwloc": ("2.0.4", "hwloc.h", macros("HWLOC_VERSION_", "MAJOR", "MINOR", "RELEASE")),
    "fmt": ("7.0.3", "fmt/core.h", "#define FMT_VERSION {0}{1:02}{2:02}"),
    "libdw": ("0.170", "elfutils/version.h", "#define _ELFUTILS_VERSION {1}"),
    "nlohmann_json": ("3.8.0", "nlohmann/json.hpp",
                      macros("NLOHMANN_JSON_VERSION_", "MAJOR", "MINOR", "PATCH")),
    "jemalloc": ("5.2.0", "jemalloc/jemalloc.h",
                 macros("JEMALLOC_VERSION_", "MAJOR", "MINOR", "BUGFIX")),
}
FUNCTIONS = "".join(f"inline void {name}() {{}}\n" for name in
                    ("fi_getinfo", "PMIx_Init", "hwloc_topology_init", "dwfl_begin"))


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text + "\n")


def installation(versions):
    """A prefix that holds as much of each dependency as configure looks at."""
    prefix = pathlib.Path(tempfile.mkdtemp(dir=SCRATCH))
    write(prefix / "include/elfutils/libdwfl.h", FUNCTIONS)
    for name, (_, header, text) in DEPENDENCIES.items():
        numbers = [*map(int, versions[name].split(".")), 0]
        write(prefix / "include" / header, FUNCTIONS + text.format(*numbers))
        write(prefix / f"lib/pkgconfig/{name}.pc",
              f"Name: {name}\nDescription:\nVersion: {versions[name]}\n"
              f"Cflags: -I{prefix}/include\nLibs: -L{prefix}/lib")
    for library in "fabric.so", "pmix.so", "hwloc.so", "fmt.so", "dw.so", "jemalloc_pic.a":
        write(prefix / f"lib/lib{library}", "!<arch>")  # An empty archive.
    return prefix


def configure(*options):
    # configure refuses a source tree that has been configured in place, so it gets its own.
    folder = pathlib.Path(tempfile.mkdtemp(dir=SCRATCH))
    for name in "configure", ".build-aux", "src", "include":
        (folder / name).symlink_to(SOURCE / name)
    return run("./configure", "--no-create", f"--cache-file={SCRATCH}/config.cache", "FC=no",
               *options, cwd=folder, timeout=120)


def configure_with(versions):
    prefix = installation(versions)
    return configure(*(f"--with-{name}={prefix}" for name in DEPENDENCIES))


class LeastVersions(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.with_least = configure_with(LEAST)  # First, since only success fills the cache.

    def assert_refused(self, result, name, found):
        self.assertEqual(result.returncode, 1, result.stdout)
        self.assertRegex(result.stderr, f"Weft needs {name} {LEAST[name]} or later, but found "
                                        f"{found}(.0)?; name a newer copy with --with-{name}=DIR")

    def test_the_stated_versions_are_accepted(self):
        self.assertCountEqual(LEAST, DEPENDENCIES)
        self.assertEqual(self.with_least.returncode, 0, self.with_least.stderr)

    def test_the_release_before_each_is_refused(self):
        for name, (older, _, _) in DEPENDENCIES.items():
            with self.subTest(name):
                self.assert_refused(configure_with({**LEAST, name: older}), name, older)

    def test_an_old_copy_that_pkg_config_finds_is_refused(self):
        prefix = installation({**LEAST, "pmix": "2.2.5"})
        self.assert_refused(configure(f"PKG_CONFIG_PATH={prefix}/lib/pkgconfig"), "pmix", "2.2.5")

    def test_a_jemalloc_that_is_only_a_shared_library_needs_a_prefix_on_its_names(self):
        prefix = installation(LEAST)
        header = prefix / "include/jemalloc/jemalloc.h"
        (prefix / "lib/libjemalloc_pic.a").rename(prefix / "lib/libjemalloc.so")
        options = [f"--with-{name}={prefix}" for name in DEPENDENCIES]
        self.assertIn("holds neither libjemalloc_pic.a nor", configure(*options).stderr)

        (prefix / "lib/libjemalloc.so").rename(prefix / "lib/libjemalloclocal.so")
        write(header.with_name("jemalloclocal.h"),
              header.read_text() + "inline void *localmallocx(int, int) { return nullptr; }")
        header.unlink()
        result = configure(*options)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("checking for jemalloc... libjemalloclocal.so", result.stdout)


if __name__ == "__main__":
    unittest.main()
