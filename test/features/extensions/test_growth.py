"""Time and memory grow no faster than the job needs, and what is no longer needed is given back."""

import unittest

from job_support import MEMORY, MIXED, TestCase, launch
from support import program


class GrowthTestCase(TestCase):
    def output_of(self, *arguments, pes=2, env=None):
        result = launch(program("growth.c", "-O1"), *arguments, pes=pes, env=env)
        self.assert_succeeds(result)
        return result.stdout.splitlines()


class Triggers(GrowthTestCase):
    """The large sizes take under a second. In quadratic time they would take many minutes."""

    def test_a_long_chain(self):
        for order in "forward", "shuffled":
            self.output_of("chain", 150_000, order, pes=1)

    def test_cancelling_many(self):
        self.output_of("cancel", 200_000, "shuffled", pes=1)

    def test_a_chain_through_several_pes(self):
        for env in MEMORY, MIXED:
            self.output_of("chain", 100, "shuffled", pes=3, env=env)

    def test_one_word_among_many_fires_with_no_call(self):
        self.output_of("needle", 20_000)


class Teams(GrowthTestCase):
    def test_requests_on_many_teams_take_few_mappings_and_give_them_back(self):
        for env in MEMORY, MIXED:
            for line in self.output_of("teams_at_once", 3000, env=env):
                at_peak, at_end, kib_at_end = map(int, line.split())
                self.assertLess(at_peak, 1000)
                self.assertLess(at_end, 300)
                # The stacks took 1,500 MiB. Each thread's malloc may reserve 128 MiB.
                self.assertLess(kib_at_end, 700 << 10)


if __name__ == "__main__":
    unittest.main()
