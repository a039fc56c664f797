"""A kernel or a sandbox that refuses a system call must not cost the program its data."""

import pathlib
import re
import unittest

from job_support import TestCase, launch
from support import program

SKIPPED = 77


def uses_swap():
    sizes = re.findall(r"Swap(?:Total|Free): *(\d+)", pathlib.Path("/proc/meminfo").read_text())
    return len(set(sizes)) > 1


class Refusals(TestCase):
    def confined(self, scenario, refusals, pes=2):
        result = launch(program("sandbox.c"), scenario, *refusals.split(), pes=pes,
                        env={"SHMEM_SYMMETRIC_SIZE": "2G"})
        if result.returncode == SKIPPED:
            self.skipTest("the kernel lacks seccomp filters or membarrier")
        return result

    def test_a_forked_child_has_its_data(self):
        for refusals in "", "seek", "seek mincore", "overcommit":
            with self.subTest(refusals):
                self.assert_succeeds(self.confined("forks", refusals))

    def test_calloc_zeroes_and_realloc_copies(self):
        for refusals in "seek", "punch", "seek punch", "seek punch mincore":
            with self.subTest(refusals):
                self.assert_succeeds(self.confined("reuses_memory", refusals))

    def test_calloc_commits_no_untouched_memory(self):
        self.assert_succeeds(self.confined("leaves_holes", "punch", pes=1))

    @unittest.skipIf(uses_swap(), "a page that is not resident may then hold data")
    def test_the_same_where_holes_cannot_be_sought(self):
        self.assert_succeeds(self.confined("leaves_holes", "punch seek", pes=1))

    def test_threads_share_a_lock_without_membarrier(self):
        self.assert_succeeds(self.confined("passes_a_lock", "membarrier", pes=1))

    def test_a_lock_that_cannot_exclude_ends_the_job(self):
        self.assert_fails(self.confined("passes_a_lock", "membarrier affinity", pes=1),
                          "cannot pass a lock between threads.*allow membarrier")


if __name__ == "__main__":
    unittest.main()
