"""Many PEs on one host, mapping them on first use, and where the heap's pages lie."""

import os
import unittest

from job_support import MIXED, TestCase, launch
from support import program, run

ONE_CPU = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}


def placement():
    return program("placement.c", "-pthread")


class ManyPes(TestCase):
    def test_collectives_of_256(self):
        result = run("oshrun", "--timeout", 240, "-np", 256, program("crowd.c"), "all", timeout=250)
        self.assert_succeeds(result, [str(256 * 257 // 2)])

    def test_collectives_on_two_hosts(self):
        self.assert_succeeds(launch(program("crowd.c"), "all", pes=6, env=MIXED), ["21"])

    def test_pes_that_poll_with_atomics_share_a_processor(self):
        self.assert_succeeds(launch(program("polling.c"), **ONE_CPU), ["60000 turns"] * 2)


class FirstUse(TestCase):
    def check(self, scenario):
        self.assert_succeeds(launch(placement(), scenario, pes=32))

    def test_threads_race_to_map_each_neighbour(self):
        self.check("first_use")

    def test_a_teams_context_reaches_every_member(self):
        self.check("team_context")

    def test_a_stopped_neighbour_can_be_mapped(self):
        self.check("stopped_neighbours")

    def test_a_forked_child_holds_no_shared_file(self):
        self.check("forked_child")


class Pages(TestCase):
    def check(self, expected, *arguments, **options):
        result = launch("--bind-to", "core", placement(), *arguments, **options)
        if "unsupported" in result.stdout:
            self.skipTest("the kernel does not offer this")
        self.assert_succeeds(result, [expected] * 2)

    def test_a_bound_pe_prefers_its_node_whoever_touches_its_heap(self):
        self.check("preferred", "numa_policy")

    def test_the_users_policy_wins(self):
        self.check("interleaved", "numa_policy", "interleave")

    def test_huge_pages_come_with_the_allocation_and_neighbours_see_them(self):
        self.check("huge", "huge_pages", env={"SHMEM_HUGE_PAGES": "on"})

    def test_by_default_an_allocation_commits_nothing(self):
        for env in {}, {"SHMEM_HUGE_PAGES": "auto"}, {"SHMEM_HUGE_PAGES": "off"}:
            self.check("uncommitted", "huge_pages", env=env)

    def test_a_block_beyond_half_of_the_pes_share_of_memory_is_not_committed(self):
        gibibytes = (os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 32) + 1
        self.check("uncommitted", "vast_block", gibibytes,
                   env={"SHMEM_HUGE_PAGES": "on", "SHMEM_SYMMETRIC_SIZE": f"{gibibytes}G"})


if __name__ == "__main__":
    unittest.main()
