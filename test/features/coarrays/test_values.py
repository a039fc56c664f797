"""Coarray programs that check their own values, on each path and under the race checker."""

import unittest

from coarray_support import coarray_program, needs_fortran
from job_support import TestCase, launch, without_seed
from strict_support import card

JOBS = (1, []), (4, []), (4, ["--virtual-hosts", 2]), (3, ["--check"])


@needs_fortran
class Values(TestCase):
    def check(self, topic):
        program = coarray_program(f"coarray_{topic}.F90")
        for images, options in JOBS:
            with self.subTest(images=images, options=options):
                result = without_seed(launch(*options, program, pes=images))
                self.assert_succeeds(result, ["ok"] * images)

    def test_static_and_allocatable_coarrays(self):
        self.check("storage")

    def test_allocatable_and_pointer_components(self):
        self.check("components")

    def test_whole_structures_bring_their_components(self):
        self.check("structures")

    def test_many_assignments_to_many_components(self):
        self.check("floods")

    def test_long_arrays_that_only_their_owner_can_reach(self):
        self.check("bulk")

    def test_long_arrays_pass_through_a_partner(self):
        result = launch("--virtual-hosts", 2, coarray_program("coarray_bulk.F90"), pes=4,
                        env={"SHMEM_DIRECT_CONNECTIONS": "0"})
        self.assert_succeeds(result, ["ok"] * 4)

    def test_sections(self):
        self.check("sections")

    def test_conversions(self):
        self.check("conversions")

    def test_an_image_sees_its_own_writes_in_order(self):
        self.check("ordering")

    def test_order_holds_on_nics_that_reorder(self):
        for model in "verbs", "cxi", "efa":
            for topic in "ordering", "atomics", "locks", "bulk":
                with self.subTest(topic, model=model):
                    result = launch(coarray_program(f"coarray_{topic}.F90"), env=card(model))
                    self.assert_succeeds(result, ["ok"] * 2)

    def test_sync_statements(self):
        self.check("sync")

    def test_locks_and_critical(self):
        self.check("locks")

    def test_events(self):
        self.check("events")

    def test_atomics(self):
        self.check("atomics")

    def test_collectives(self):
        self.check("collectives")

    def test_co_reduce(self):
        self.check("reduce")

    def test_teams(self):
        self.check("teams")
        self.check("team_options")

    def test_random_init(self):
        self.check("random_init")

    def test_only_repeatable_seeds_recur_in_another_run(self):
        program = coarray_program("coarray_random_init.F90")
        first, second = (set(launch(program, "show").stdout.splitlines()) - {"ok"} for _ in "12")
        self.assertEqual(len(first), 8)
        self.assertEqual(first & second, {line for line in first if line.startswith("T")})


if __name__ == "__main__":
    unittest.main()
