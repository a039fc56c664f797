"""A job that is short of something either gives the right result or says what it lacks."""

import unittest

from job_support import FABRIC, MEMORY, TestCase, launch
from soak_support import PATHS, finish, scaled
from support import program

ROUNDS = 2


def limited(option, value):
    return "sh", "-c", f'ulimit {option} {value} && exec "$@"', "sh"


class Shortage(TestCase):
    def sweep(self, option, values, cause, path, pes=3, of_launcher=False):
        """The first value must be too low, and the last enough."""
        passed = []
        for value in values:
            with self.subTest(value=value):
                limit = limited(option, value)
                job = launch(*(() if of_launcher else limit), program("soak.c", "-O2"), "mix",
                             ROUNDS, pes=pes, env=path, before=limit if of_launcher else ())
                passed.append(job.returncode == 0)
                if passed[-1]:
                    self.assertEqual(job.stdout, f"{ROUNDS * pes}\n")
                elif "block is false" in job.stderr:  # The program gave up.
                    self.assert_fails(job, "returning NULL.*ulimit -v", status=90)
                else:
                    self.assert_fails(job, cause)
        self.assertEqual((passed[0], passed[-1]), (False, True))

    def test_descriptors_of_a_pe(self):
        for name, path in PATHS.items():
            with self.subTest(name):
                self.sweep("-n", [*range(5, 40, scaled(6, 1)), 64], "(?i)open files", path)

    def test_descriptors_of_the_launcher(self):
        self.sweep("-n", [*range(5, 100, scaled(30, 1)), 100], "open files", MEMORY,
                   of_launcher=True)

    def test_address_space_of_a_pe(self):
        for name, path in PATHS.items():
            with self.subTest(name):
                self.sweep("-v", [*range(20_000, 500_000, scaled(100_000, 8000)), 2_000_000],
                           "ulimit -v|(?i:memory)", path)


class Exhaustion(TestCase):
    def exhaust(self, scenario, path):
        return finish(2, scenario, 8, env={**path, "MALLOC_ARENA_MAX": "1"})

    def test_a_context_is_refused_and_the_job_goes_on(self):
        for path in MEMORY, FABRIC:
            result = self.exhaust("all_contexts", path)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertRegex(result.stderr, r"\[PE 1\] shmem_ctx_create: out of memory")
            self.assertGreater(int(result.stdout), 1000)

    def test_teams_without_end(self):
        self.assert_fails(self.exhaust("all_teams", MEMORY),
                          r"\[PE 1\] shmem_team_split_strided: out of memory")

    def test_a_collective_with_no_room_to_work(self):
        self.assert_fails(self.exhaust("no_scratch", MEMORY),
                          r"\[PE 1\] shmem_alltoallmem: out of memory")

    def test_a_pe_with_no_descriptor_left_can_finalize(self):
        for path in MEMORY, FABRIC:
            result = finish(2, "no_files", 0, limited("-n", 100), env=path)
            self.assertEqual(result.returncode, 0, result.stderr)

    def without_files(self, scenario, provider):
        return launch(*limited("-n", 1024), program("descriptors.c"), scenario, pes=8,
                      env={**FABRIC, "SHMEM_OFI_PROVIDER": provider})

    def test_a_pe_with_no_descriptor_left_accepts_a_connection(self):
        self.assert_succeeds(self.without_files("is_called_while_waiting", "tcp;ofi_rxm"))
        self.assert_succeeds(self.without_files("is_called_while_computing", "net,tcp"))

    def test_a_pe_that_still_cannot_accept_ends_the_job(self):
        self.assert_fails(self.without_files("is_called_beyond_help", "net,tcp"),
                          r"\[PE 7\] network: cannot accept a connection .* raise ulimit -n")

    def test_a_pe_that_cannot_connect_ends_the_job(self):
        for provider in "tcp;ofi_rxm", "net,tcp":
            self.assert_fails(self.without_files("calls", provider), r"\[PE 7\] .*open files")

    def test_a_soft_limit_on_descriptors_is_raised(self):
        self.assert_succeeds(finish(24, "mix", 1, limited("-Sn", 24)), ["24"])


if __name__ == "__main__":
    unittest.main()
