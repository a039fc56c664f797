"""A program that was linked with a release still finds all that the release exported."""

import itertools
import re
import unittest

from support import BUILD, SOURCE, run

LIBRARY = BUILD / ".libs/libweft.so"

LAYOUT_1 = """#include <weft/layout.h>
#define AT(type, field, offset, size) _Static_assert( \\
  offsetof(struct type, field) == offset && sizeof ((struct type *)0)->field == size, #field)
AT(weft_segment, start, 0, 8);
AT(weft_segment, size, 8, 8);
AT(weft_bases, of_segment, 0, 32);
AT(weft_layout, reach, 0, 4);
AT(weft_layout, atomic_reach, 4, 4);
AT(weft_layout, segments, 8, 8);
AT(weft_layout, table, 16, 8);
_Static_assert(sizeof(struct weft_segment) == 16 && sizeof(struct weft_bases) == 32, "rows");
_Static_assert(sizeof weft_layout_1 == 64 && _Alignof(struct weft_layout) == 64, "variable");
_Static_assert(WEFT_HEAP == 0 && WEFT_GLOBALS == 1, "segments");
"""


def expand(pattern):
    choices = [part.split(",") for part in re.split("[{}]", pattern)]
    return map("".join, itertools.product(*choices))


def released_symbols():
    """Pairs of a name and its version node."""
    text = (SOURCE / "test/features/api/released_symbols.txt").read_text()
    symbols, node = set(), None
    for word in re.sub(r"#.*|\n +", "", text).split():
        if word.endswith(":"):
            node = word[:-1]
        else:
            symbols.update((name, node) for name in expand(word))
    return symbols


def exported_symbols():
    """The same for this build. The absolute symbols are the nodes themselves."""
    listing = run("nm", "--dynamic", "--defined-only", "--with-symbol-versions", LIBRARY,
                  check=True).stdout
    return set(re.findall(r"^\w+ [^A] ([^@\s]+)@*(\S*)$", listing, re.MULTILINE))


def complaints(released, exported):
    closed_nodes = {node for _, node in released}
    missing = [f"{name}@{node} was released, and must stay" for name, node in released - exported]
    misplaced = [f"{name} is not released in {node or 'any node'}; give its row a new `since`"
                 for name, node in exported - released if not node or node in closed_nodes]
    return sorted(missing) + sorted(misplaced)


class ReleasedSymbols(unittest.TestCase):
    def test_each_released_node_holds_just_what_it_did(self):
        found = complaints(released_symbols(), exported_symbols())
        self.assertFalse(found[:20], f"{len(found)} in all")

    def test_the_check_notices_each_kind_of_break(self):
        released = released_symbols()
        without = released - {("shmem_int_put", "WEFT_0.1")}
        gone = "shmem_int_put@WEFT_0.1 was released"
        for exported, expected in (
                (without, gone),
                (without | {("shmem_int_put", "WEFT_NEXT")}, gone),
                (released | {("shmem_new", "WEFT_0.1")}, "shmem_new is not released in WEFT_0.1"),
                (released | {("shmem_new", "")}, "shmem_new is not released in any node")):
            [found] = complaints(released, exported)
            self.assertIn(expected, found)
        self.assertEqual(complaints(released, released | {("shmem_new", "WEFT_NEXT")}), [])

    def test_the_library_keeps_its_name(self):
        self.assertIn("soname: [libweft.so.0]", run("readelf", "-d", LIBRARY,
                                                    env={"LC_ALL": "C"}).stdout)

    def test_the_inline_layout_keeps_its_shape(self):
        result = run(BUILD / "bin/oshcc", "-std=c11", "-fsyntax-only", "-xc", "-", input=LAYOUT_1)
        self.assertEqual(result.returncode, 0, result.stderr)


if __name__ == "__main__":
    unittest.main()
