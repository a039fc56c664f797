"""The examples compile and run as their opening comments say."""

import re
import unittest

from coarray_support import coarray_program, needs_fortran
from support import SCRATCH, SOURCE, program, run

HELLO = str(SOURCE / "examples" / "hello.c")
STRICT = ("-Wall", "-Wextra", "-pedantic", "-Werror")

# Drops each application's data, through the profiling interface.
LOSSES = """
void shmem_double_put(void) {}
void shmem_int_put(void) {}
void shmem_uint64_atomic_xor(void) {}
void shmemx_long_atomic_min(void) {}
"""


def example(name, *more_files):
    standard = ["-std=c++17"] if name.endswith(".cpp") else []
    return program(str(SOURCE / "examples" / name), "-O2", *standard, *more_files, *STRICT)


class Examples(unittest.TestCase):
    def launch(self, *arguments):
        result = run("oshrun", "--timeout", 50, *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout.splitlines()

    def test_hello_greets_from_every_pe(self):
        lines = self.launch("-np", 4, program(HELLO, *STRICT))
        self.assertCountEqual(lines, [f"Hello from PE {pe} of 4" for pe in range(4)])

    def test_heat_finds_the_exact_solution(self):
        heat = example("heat.c")
        for pes, hosts in (1, 1), (3, 1), (4, 1), (4, 2):
            with self.subTest(pes=pes, hosts=hosts):
                lines = self.launch("-np", pes, "--virtual-hosts", hosts, heat)
                self.assertIn(f"{32 * pes} x 128 cells", lines[0])
                self.assertEqual(lines[-1], "Every cell matches the exact solution.")

    @needs_fortran
    def test_the_coarray_plate_finds_the_exact_solution(self):
        plate = coarray_program(str(SOURCE / "examples" / "plate.f90"), "-O2", "-std=f2018")
        for options in [1], [3, "--check"], [4], [4, "--virtual-hosts", 2]:
            with self.subTest(options=options):
                lines = self.launch("-np", *options, plate)
                self.assertEqual(lines[-1], "Every cell matches the exact solution.")

    def test_random_access_and_bucket_sort_verify_their_answers(self):
        for name, size, each, verdict in (("random_access.c", 5000, 5000, "updates arrived"),
                                          ("bucket_sort.c", 2, 2 << 18, "keys is in its place")):
            for pes, hosts in (1, 1), (3, 1), (4, 2):
                with self.subTest(name, pes=pes, hosts=hosts):
                    lines = self.launch("-np", pes, "--virtual-hosts", hosts, example(name), size)
                    self.assertEqual(lines, [f"Every one of {each * pes} {verdict}."])

    def test_shortest_paths_and_the_work_queue_verify_their_answers(self):
        for name, size, verdict in (
                ("shortest_paths.c", 3001, "Every one of 3001 distances is the shortest."),
                ("work_queue.cpp", 100000, "There are 9592 primes below 100000.")):
            for options in ([1], [3], [4, "--virtual-hosts", 2], [3, "--check"],
                            [3, "--check", "--virtual-hosts", 3]):
                with self.subTest(name, options=options):
                    self.assertEqual(self.launch("-np", *options, example(name), size), [verdict])

    def test_the_readmes_program_prints_what_it_says(self):
        code, output = re.search("```cpp\n(.*?)```.*?prints `(.*?)`",
                                 (SOURCE / "README.md").read_text(), re.DOTALL).groups()
        (SCRATCH / "readme.cpp").write_text(code)
        self.assertIn(output, self.launch("-np", 4, example(str(SCRATCH / "readme.cpp"))))

    def test_applications_notice_lost_data(self):
        losses = SCRATCH / "losses.c"
        losses.write_text(LOSSES)
        for name, complaint in (("heat.c", "cells differ"), ("random_access.c", "are wrong"),
                                ("bucket_sort.c", "out of place|not those"),
                                ("shortest_paths.c", "distances are wrong")):
            with self.subTest(name):
                result = run("oshrun", "--timeout", 50, "-np", 2, example(name, losses))
                self.assertRegex(result.stderr, complaint)
                self.assertEqual(result.returncode, 1)


if __name__ == "__main__":
    unittest.main()
