"""The source keeps to the layers that docs/architecture.md describes."""

import re
import unittest

from support import SOURCE

PAGE = (SOURCE / "docs/architecture.md").read_text()
LAYERS = re.findall(r"^\| `src/(\w+)`", PAGE, re.MULTILINE)

# The folders that may include each dependency's headers.
USERS = {"rdma/": ["src/fabric"], "pmix": ["src/job", "oshrun"], "hwloc": ["src/job", "oshrun"],
         "jemalloc/": ["src/memory"], "elfutils/": ["src/diagnose"],
         "nlohmann/": ["src/diagnose"]}


def includes(file):
    return re.findall(r'^#include [<"](.*)[>"]', file.read_text(), re.MULTILINE)


def files_of(folder):
    return sorted((SOURCE / folder).rglob("*.?pp"))


def reached(file, seen):
    """All that a file includes, directly or through the library's own headers."""
    for name in set(includes(file)) - seen:
        seen.add(name)
        if (SOURCE / "src" / name).is_file():
            reached(SOURCE / "src" / name, seen)
    return seen


class Layers(unittest.TestCase):
    def test_the_table_has_every_folder(self):
        self.assertCountEqual(LAYERS, {file.relative_to(SOURCE / "src").parts[0]
                                       for file in files_of("src")})

    def test_a_folder_includes_only_those_above_it(self):
        allowed = {f"src/{name}": LAYERS[:place + 1] for place, name in enumerate(LAYERS)}
        for folder, layers in {**allowed, "oshrun": ["base"]}.items():
            for file in files_of(folder):
                for name in includes(file):
                    first = name.split("/")[0] if "/" in name else ""
                    self.assertFalse(first == ".." or (first in LAYERS and first not in layers),
                                     f"{file} includes {name}")

    def test_the_entry_points_know_only_the_checkers_interface(self):
        interface = {f"diagnose/{name}.hpp"
                     for name in ("activity", "diagnostics", "entry", "events")}
        for file in files_of("src/api"):
            used = {name for name in includes(file) if name.startswith("diagnose/")}
            self.assertLessEqual(used, interface, file)
            self.assertNotRegex(file.read_text(), r"\bmodes\b", file)

    def test_each_dependency_stays_in_its_folder(self):
        for file in files_of("src") + files_of("oshrun"):
            for name in reached(file, set()):
                for start, folders in USERS.items():
                    if name.startswith(start):
                        self.assertTrue(any(SOURCE / folder in file.parents for folder in folders),
                                        f"{file} reaches {name}")

    def test_the_pages_name_only_files_that_exist(self):
        text = PAGE + (SOURCE / "docs/internals.md").read_text()
        for name in re.findall(r"`([\w/]+/\w+\.[ch]pp)`", text):
            self.assertTrue((SOURCE / name).is_file() or (SOURCE / "src" / name).is_file(), name)


if __name__ == "__main__":
    unittest.main()
