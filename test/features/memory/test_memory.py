"""What a job costs in memory, and the limits and kinds of executable that it runs with."""

import platform
import unittest

from job_support import FABRIC, MEMORY, MIXED, TestCase, launch
from support import program

MB = 1000 * 1000


def footprint(scenario, *flags, ulimit=None, **options):
    """The limit applies to the PEs alone."""
    shell = ["bash", "-c", f'ulimit {ulimit} && exec "$@"', "bash"] if ulimit else []
    return launch(*shell, program("footprint.c", "-ldl", *flags), *scenario.split(), **options)


class Cost(TestCase):
    def measure(self, scenario, **options):
        """The bytes that the costliest PE holds at each step."""
        result = footprint(scenario, **options)
        self.assert_succeeds(result)
        steps = {}
        for step, kib in map(str.split, result.stdout.splitlines()):
            steps[step] = max(steps.get(step, 0), 1024 * int(kib))
        return steps

    def test_hello_world_is_small(self):
        self.assertLess(self.measure("hello", pes=4)["hello"], 15 * MB)

    def test_only_a_job_that_needs_libfabric_loads_it(self):
        self.assert_succeeds(footprint("libraries"), ["no libfabric"] * 2)
        self.assert_succeeds(footprint("libraries", env=FABRIC), ["libfabric"] * 2)

    def test_untouched_memory_costs_nothing(self):
        steps = self.measure("untouched")
        for step in "allocated", "zeroed", "forked":
            self.assertLess(steps[step], 20 * MB, step)

    def test_large_frees_give_memory_back(self):
        for env in MEMORY, FABRIC:
            steps = self.measure("give_back", env=env)
            for step in "shrunk", "freed":
                self.assertGreater(steps["written"] - steps[step], 85 * MB, (step, env))

    def test_many_smaller_frees_give_memory_back(self):
        for size, env in (16 << 20, MEMORY), (16 << 20, MIXED), (20000, MEMORY):
            steps = self.measure(f"free_many {size}", env=env)
            self.assertGreater(steps["written"] - steps["freed"], 200 * MB, (size, env))

    def test_a_loop_that_allocates_and_frees_keeps_its_pages(self):
        for blocks in 1, 4:
            result = footprint(f"allocate_in_a_loop {blocks}")
            self.assert_succeeds(result)
            self.assertLess(max(map(int, result.stdout.split())), 500, blocks)

    def test_realloc_leaves_untouched_pages_so(self):
        for env in MEMORY, MIXED:
            self.assertLess(self.measure("move_a_sparse_block", env=env)["moved"], 80 * MB)

    def test_the_program_keeps_its_malloc(self):
        self.assert_succeeds(footprint("own_malloc"), ["libc.so.6"] * 2)


class Limits(TestCase):
    def test_the_default_heap_shrinks_to_fit(self):
        for ulimit in "-v 4000000", "-v 2000000", "-v 1000000", "-f 300000":
            with self.subTest(ulimit):
                self.assert_succeeds(footprint("reach_everything", ulimit=ulimit), ["mapped"] * 2)

    def test_the_default_heap_leaves_room_for_the_neighbours_globals(self):
        result = footprint("reach_everything", pes=12, ulimit="-v 3500000")
        self.assert_succeeds(result, ["mapped"] * 12)

    def test_a_size_that_cannot_fit_names_the_limit(self):
        for flag in "-v", "-f":
            with self.subTest(flag):
                result = footprint("hello", ulimit=f"{flag} 4000000",
                                   env={"SHMEM_SYMMETRIC_SIZE": "8G"})
                self.assert_fails(result, f"SHMEM_SYMMETRIC_SIZE is 8 GiB.*ulimit {flag}")

    def test_globals_too_large_to_share_go_over_the_fabric(self):
        self.assert_succeeds(footprint("reach_everything", ulimit="-f 100000"), ["not mapped"] * 2)

    def test_no_room_at_all_names_the_limit(self):
        self.assert_fails(footprint("hello", ulimit="-f 1"), "shmem_init: .*ulimit -f")


class Executables(TestCase):
    def reach_everything(self, *flags):
        self.assert_succeeds(footprint("reach_everything", *flags), ["mapped"] * 2)
        self.assert_succeeds(footprint("reach_everything", *flags, env=FABRIC), ["not mapped"] * 2)

    def test_position_independent(self):
        self.reach_everything("-fPIE", "-pie", "-Wl,-z,relro,-z,now")

    def test_fixed_addresses(self):
        self.reach_everything("-fno-PIE", "-no-pie", "-Wl,-z,norelro")

    @unittest.skipUnless(platform.machine() == "x86_64", "only x86-64 has this code model")
    def test_medium_code_model(self):
        self.reach_everything("-mcmodel=medium", "-DARRAY_SIZE=(3L << 30)")


if __name__ == "__main__":
    unittest.main()
