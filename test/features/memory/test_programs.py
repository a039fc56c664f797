"""Globals in a job of several programs: they are good buffers, but are not symmetric."""

import unittest

from job_support import FABRIC, MEMORY, MIXED, TestCase, launch
from support import program, run

NO_BUILD_ID = "-Wl,--build-id=none"


def side_by_side(first, second, scenario):
    return launch(first, scenario, ":", "-np", 1, second, scenario, pes=1)


def two_programs(*scenarios, env):
    small, large = (program("own_globals.c", f"-DSHIFT={shift}") for shift in (1, 100_000))
    return launch(small, *scenarios, ":", "-np", 2, large, *scenarios, ":", "-np", 1, small,
                  *scenarios, pes=1, env=env)


class Globals(TestCase):
    def test_they_serve_as_buffers(self):
        for env in MEMORY, MIXED, FABRIC:
            with self.subTest(env=env):
                self.assert_succeeds(two_programs("exchanges", "collectives", "messages", env=env))

    def test_globals_of_one_size_may_lie_in_another_order(self):
        for build_id in "-Wl,--build-id", NO_BUILD_ID:
            with self.subTest(build_id):
                first, second = (
                    program("own_globals.c", f"-DSHIFT={shift}", f"-DREST={10 - shift}", build_id)
                    for shift in (2, 8))
                self.assert_succeeds(side_by_side(first, second, "exchanges"))

    def test_a_stripped_copy_is_the_same_program(self):
        original = program("copied.c", "-pthread", NO_BUILD_ID)
        copy = original.with_name("copy")
        run("strip", original, "-o", copy, check=True)
        self.assert_succeeds(side_by_side(original, copy, "two_syncs"))

    def test_a_program_without_a_lookalike_is_not_read(self):
        first, second = (program("copied.c", "-pthread", NO_BUILD_ID, f"-DPAGES={pages}")
                         for pages in (1, 2))
        for other in first, second:
            self.assert_succeeds(side_by_side(first, other, "hides_constants"))

    def test_another_programs_cannot_be_named(self):
        for env in MEMORY, FABRIC:
            for name in "gather", "trigger":
                self.assert_fails(two_programs(name, env=env),
                                  "is a global variable, but PE 1 runs a different executable")


if __name__ == "__main__":
    unittest.main()
