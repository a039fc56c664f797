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

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "needs two processors")
    def test_only_full_ranges_become_huge_and_neighbours_see_them(self):
        self.check("huge", "huge_pages", 150)

    def test_a_crowded_host_gets_huge_pages_only_on_request(self):
        self.check("small", "huge_pages", 10, **ONE_CPU)
        self.check("huge", "huge_pages", 150, env={"SHMEM_HUGE_PAGES": "on"}, **ONE_CPU)

    def test_huge_pages_can_be_turned_off(self):
        self.check("small", "huge_pages", 10, env={"SHMEM_HUGE_PAGES": "off"})


if __name__ == "__main__":
    unittest.main()
