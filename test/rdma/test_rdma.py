"""Jobs on a real RDMA device, whether Soft-RoCE or a card. `make rdma` says how to run it."""

import os
import pathlib
import resource
import sys
import unittest

sys.path.insert(0, str(pathlib.Path(__file__).parent.parent / "features/support"))

from job_support import TestCase, on_pe  # noqa: E402
from support import BUILD, SOURCE, run  # noqa: E402

MIB = 1 << 20
PROGRAMS = BUILD / "test" / "rdma"
HOSTS = os.environ.get("WEFT_TEST_RDMA_HOSTS")
PROVIDER = os.environ.get("WEFT_TEST_RDMA_PROVIDER", "verbs")
PRELOAD = os.environ.get("WEFT_TEST_PRELOAD")
ON_CARD = {"SHMEM_OFI_PROVIDER": PROVIDER}
UNBATCHED = {**ON_CARD, "SHMEM_AGGREGATE": "off"}
IS_FULL = bool(os.environ.get("WEFT_TEST_RDMA_FULL"))
TIME_LIMIT = 1800 if IS_FULL else 200


def launch(*command, pes=2, env=ON_CARD):
    return run("oshrun", "--timeout", TIME_LIMIT, "-np", pes,
               *(["--host", HOSTS] if HOSTS else ["--virtual-hosts", 2]),
               *(["-x", f"LD_PRELOAD={PRELOAD}"] if PRELOAD else []),
               *command, env=env, timeout=TIME_LIMIT + 30)


def held_to(limit):
    """A command's prefix that sets ulimit -l, and takes away root's right to ignore it."""
    hard = resource.getrlimit(resource.RLIMIT_MEMLOCK)[1]
    if hard != resource.RLIM_INFINITY and hard < limit:
        raise unittest.SkipTest("the hard limit on locked memory is lower than that")
    as_user = ["setpriv", "--bounding-set", "-ipc_lock", "--inh-caps", "-ipc_lock"]
    return ["prlimit", f"--memlock={limit}", *(as_user if os.geteuid() == 0 else [])]


class Registration(TestCase):
    def test_a_job_takes_the_card_by_default(self):
        result = launch(PROGRAMS / "card", "large", env={"SHMEM_DEBUG": "1"})
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(result.stderr.count(f"; {PROVIDER}"), 2, result.stderr)

    def test_the_providers_own_atomics_follow_large_transfers(self):
        self.assert_succeeds(launch(PROGRAMS / "card", "large", env=UNBATCHED))

    def test_without_a_registration_cache(self):
        self.assert_succeeds(launch(PROGRAMS / "card", "large",
                                    env={**UNBATCHED, "FI_MR_CACHE_MAX_COUNT": "0"}))

    def test_fork_and_system(self):
        self.assert_succeeds(launch(PROGRAMS / "card", "forks"))

    def test_fork_as_on_a_kernel_that_does_not_copy_pinned_pages(self):
        self.assert_succeeds(launch("setarch", "--uname-2.6", PROGRAMS / "card", "forks"))


@unittest.skipUnless(PROVIDER.startswith("verbs"), "the figures are those of verbs")
class LockedMemory(TestCase):
    SHORTAGE = r"would need about \S+ MiB of locked memory, and ulimit -l is "

    def assert_falls_back(self, result, pe, limit):
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr,
                         rf"\A\[PE 0\] libfabric: falling back to \S+: on PE {pe}, "
                         rf"verbs;ofi_rxm on .*{self.SHORTAGE}{limit}\n\Z")

    def test_at_the_usual_limits_the_job_runs_over_tcp_and_says_why(self):
        for limit, text in (64 << 10, "64 KiB"), (8 * MIB, "8 MiB"):
            with self.subTest(text):
                self.assert_falls_back(launch(*held_to(limit), PROGRAMS / "card", "large", env={}),
                                       0, text)

    def test_one_pes_limit_moves_the_whole_job(self):
        result = launch(*on_pe(1, *held_to(8 * MIB)), PROGRAMS / "card", "large", env={})
        self.assert_falls_back(result, 1, "8 MiB")

    def test_a_job_that_insists_on_the_card_ends(self):
        self.assert_fails(launch(*held_to(8 * MIB), PROGRAMS / "card", "large"),
                          self.SHORTAGE + "8 MiB")

    def test_the_heap_gets_what_the_provider_leaves(self):
        result = launch(*on_pe(1, *held_to(128 * MIB)), PROGRAMS / "card", "allocate", 8, 100, 8, 8,
                        env=UNBATCHED)
        self.assertEqual(result.stdout.splitlines(),
                         ["8 allocated", "100 refused", "8 allocated", "8 allocated"],
                         result.stderr)
        self.assertRegex(result.stderr, r"\A\[PE 1\] shmem_calloc: returning NULL for 100 MiB: .*"
                                        rf"{self.SHORTAGE}128 MiB\n\Z")
        self.assertEqual(result.returncode, 0)

    def test_a_job_ends_if_something_else_takes_the_providers_share(self):
        self.assert_fails(launch(*held_to(128 * MIB), PROGRAMS / "card", "squeeze"),
                          r"needs \S+ MiB more of locked memory .* ulimit -l is")


class Programs(TestCase):
    def test_the_site_check(self):
        result = launch("oshinfo", "--test", "--measure", 10)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertRegex(result.stdout, rf"(?s)provider {PROVIDER}\S*, NIC \w+.*Passed: all")

    def test_the_examples(self):
        examples = [("random_access", [2000], "updates arrived"), ("hello", [], "Hello from PE 3")]
        if IS_FULL:
            examples += [("heat", [], "matches the exact solution"),
                         ("bucket_sort", [2], "keys is in its place"),
                         ("shortest_paths", [3001], "distances is the shortest"),
                         ("work_queue", [100000], "There are 9592 primes")]
        for name, arguments, verdict in examples:
            with self.subTest(name):
                result = launch(PROGRAMS / name, *arguments, pes=4)
                self.assert_succeeds(result)
                self.assertIn(verdict, result.stdout)


class JobSuite(TestCase):
    def check(self, configuration, tests="*", seeds="1-3"):
        with self.subTest(configuration):
            result = run(SOURCE / "test/job/launch.sh", configuration, f"--gtest_filter={tests}",
                         env={"WEFT_TEST_TIMEOUT": str(TIME_LIMIT), "WEFT_TEST_SEEDS": seeds},
                         timeout=TIME_LIMIT + 30)
            self.assertEqual(result.returncode, 0, result.stdout[-2000:] + result.stderr)

    @unittest.skipIf(IS_FULL, "the whole suite runs instead")
    def test_a_part(self):
        memory = "Buffers.*:TeamMemory.*:Regions.*:PutGet.S*:Allocation.Re*"
        order = "Ordering.*/heap:Batching.*/heap:Signals.*/heap:Threads.*/heap:Contexts.*"
        streams = "PutGet.Floods*:Strided.*/heap:Litmus.*/heap"
        self.check("rdma+unbatched-2", f"{memory}:{order}:RandomProgram.*", "1-1")
        irregular = ("Calls.Of*:Calls.TheB*:Indexed.Si*/heap:Uneven.Cr*/heap:Exchange.T*:Tags.*:"
                     "Triggers.R*/heap:Files.App*")
        self.check("rdma-2", f"{order}:{streams}:{irregular}:RandomProgram.*", "2-2")
        self.check("rdma+nic+batched+mixed-4", "Locks.*/heap:RandomProgram.*", "3-3")
        self.check("rdma+relayed+mixed-4", "Signals.S*/heap:RandomProgram.*", "1-1")

    @unittest.skipUnless(IS_FULL, "it takes an hour or more under emulation")
    def test_the_whole_in_every_mode(self):
        for shape in "-2", "+mixed-4":
            for batching in "+batched", "+unbatched":
                for atomics in "", "+software", "+nic":
                    self.check(f"rdma{batching}{atomics}{shape}")
            self.check(f"rdma{shape}", seeds="1-10")
        self.check("rdma+relayed+mixed-4")


if __name__ == "__main__":
    unittest.main(verbosity=2)
