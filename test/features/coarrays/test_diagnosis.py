"""What --check and --profile say of a coarray program."""

import json
import unittest

from coarray_support import coarray_program, gfortran_version, needs_fortran
from job_support import MEMORY, MIXED, TestCase, launch, without_seed
from support import SCRATCH, source_of

SOURCE = "coarray_bugs.F90"


def at(comment):
    lines = source_of(SOURCE).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if line.endswith(f"! {comment}")]
    return rf"at {SOURCE}:{number}\b"


def checked(mistake, env=MEMORY, flags=()):
    return without_seed(launch("--check", coarray_program(SOURCE, "-g", *flags), mistake, env=env))


@needs_fortran
class Checking(TestCase):
    def assert_finds(self, mistake, *patterns, flags=()):
        for env in MEMORY, MIXED:
            with self.subTest(mistake, env=env):
                result = checked(mistake, env, flags)
                self.assertNotEqual(result.returncode, 0, result.stderr)
                for pattern in patterns:
                    self.assertRegex(result.stderr, pattern)

    def test_disjoint_sections_and_ordered_segments_are_no_race(self):
        for env in MEMORY, MIXED:
            self.assert_succeeds(checked("none", env), [])

    def test_a_row_and_a_column_race_in_one_element(self):
        self.assert_finds("two-writes", "data race: bytes 136-139 ", "segments are unordered",
                          "PE 0 writes with coindexed assignment " + at("the row"),
                          "PE 1 writes with coindexed assignment " + at("the column"))
        self.assert_finds("write-and-read", "data race: bytes 136-139 ", at("the early write"),
                          "PE 1 reads with coindexed reference " + at("the early read"))

    def test_a_local_store_races_with_an_assignment(self):
        self.assert_finds("write-and-store", at("the remote write"),
                          "with a store " + at("the local store"), flags=["-fcheck-shmem"])

    def test_races_and_bounds_in_components(self):
        if gfortran_version() >= 15:
            self.skipTest("gfortran does not tell which part of a structure it touches")
        self.assert_finds("components", "data race", at("the first half"), at("the second half"))
        self.assert_finds("bounds-component",
                          at("beyond the component") + ".*subscript 9 is out of the bounds 1:8")

    def test_subscripts_out_of_bounds(self):
        self.assert_finds("bounds", at("beyond the grid") + ".*bytes 256 to 267 .* has 256")
        self.assert_finds("bounds-read", at("read beyond the grid") + ".*out of bounds")
        self.assert_finds("image", at("no such image") + ".*there is no image 9")

    def test_deadlocks(self):
        last_sync = "PE 0: SYNC ALL " + at("the last sync")
        self.assert_finds("event", "deadlock", last_sync, "PE 1: EVENT WAIT " + at("the event"))
        self.assert_finds("sync-images", "deadlock", last_sync,
                          "PE 1: SYNC IMAGES " + at("the lone sync") + ".*waits for PE 0")
        self.assert_finds("locks", "deadlock",
                          "PE 0: LOCK " + at("the other lock") + ".*PE 1 to release the lock")

    def test_collectives_that_differ(self):
        self.assert_finds("collectives", "PE 0: CO_SUM " + at("the lone sum"),
                          "PE 1: SYNC ALL " + at("the last sync"))


@needs_fortran
class Profiling(TestCase):
    def test_traffic_has_fortrans_names_and_lines(self):
        page = SCRATCH / "coarrays.html"
        result = launch("--profile", page, coarray_program(SOURCE, "-g"), "traffic")
        self.assertEqual(result.returncode, 0, result.stderr)
        profile = json.loads(page.with_suffix(".json").read_text())
        routines = {row["routine"]: (row["calls"], row["bytes"]) for row in profile["routines"]}
        self.assertEqual(routines["coindexed assignment"], (10, 320))
        self.assertEqual(routines["coindexed reference"], (2, 16))
        self.assertEqual(routines["SYNC IMAGES"], (2, 0))
        self.assertEqual(routines["CO_SUM"], (2, 64))
        sites = {row["routine"]: "at " + row["site"] for row in profile["sites"]}
        self.assertRegex(sites["coindexed assignment"], at("five columns"))
        self.assertEqual([site for site in sites.values() if SOURCE not in site], [])


if __name__ == "__main__":
    unittest.main()
