"""oshrun --check: each bug's report, and its corrected twin, on one host and on virtual hosts."""

import re
import shutil
import statistics
import unittest

from job_support import MEMORY, MIXED, TestCase, launch
from support import marked, program

SEED_LINE = r"\[PE 0\] check: puts are delayed and reordered; SHMEM_CHECK_SEED=(\d+)\n"


def checked(source, *arguments, pes=3, env=MEMORY):
    return launch("--check", program(source, "-g"), *arguments, pes=pes, env=env)


class CheckedTestCase(TestCase):
    def assert_clean(self, result):
        self.assertRegex(result.stderr, rf"\A{SEED_LINE}\Z")
        self.assertEqual(result.returncode, 0)

    def finds(self, scenario, *patterns, source="bugs.c"):
        """In a pattern, @name stands for the place that has that mark."""
        for env in MEMORY, MIXED:
            with self.subTest(scenario, env=env):
                result = checked(source, scenario, "wrong", env=env)
                for pattern in patterns:
                    self.assert_fails(result, marked(source, pattern))
                self.assert_clean(checked(source, scenario, "right", env=env))


class Bugs(CheckedTestCase):
    def test_transfers_that_leave_a_block(self):
        self.finds("heap_overrun",
                   r"\[PE 0\] shmem_long_put at @heap_overrun: 72 bytes at dest run 8 bytes past"
                   " the end of the block of 64 bytes allocated at @overrun_block; "
                   ".*check the index")
        self.finds("heap_index", "atomic_inc at @heap_index: .* run 8 bytes past the end of the bl")

    def test_transfers_that_leave_a_global(self):
        table = "run 8 bytes past the end of the global table, of 64 bytes"
        self.finds("global_overrun", f"long_get at @global_overrun: 40 bytes at source {table}")
        self.finds("global_index", "at @global_index: .* end of the global before_padding, of 24")
        self.finds("local_overrun", f"long_get at @local_overrun: 72 bytes at dest {table}")
        self.finds("stride_overrun", f"long_iput at @stride_overrun: 72 bytes at dest {table}")
        self.finds("collective_overrun", f"reduce at @collective_overrun: 72 bytes at dest {table}")

    def test_use_after_free(self):
        self.finds("use_after_free", "shmem_long_p at @use_after_free: dest is in the block of 64 "
                   "bytes allocated at @freed_block, which was freed at @free; free a block after")
        self.finds("use_after_realloc", "shmem_long_g at @use_after_realloc: source .* was freed")

    def test_misaligned_atomic(self):
        self.finds("misaligned",
                   "add at @misaligned: dest is misaligned: .* 4 past a multiple of 8")

    def test_collectives_that_differ(self):
        self.finds("other_routine", "the collective calls differ on SHMEM_TEAM_WORLD\n"
                   "  PEs 0-1: shmem_barrier_all at @usual_routine\n"
                   "  PE 2: shmem_long_broadcast at @other_routine with .*\nAll its PEs must call")
        for scenario, usual, other in [
                ("other_type", "long_sum_reduce .* nreduce 2", "double_sum_reduce .* nreduce 2"),
                ("other_root", "broadcast .* PE_root 0", "broadcast .* PE_root 1"),
                ("other_count", "fcollect .* nelems 2", "fcollect .* nelems 3"),
                ("other_size", "malloc .* size 100", "malloc .* size 101"),
                ("other_split", "split_strided .* size 1", "split_strided .* size 2")]:
            self.finds(scenario, f"  PEs 0-1: .*{usual}\n  PE 2: .*{other}\n")

    def test_collectives_on_different_teams(self):
        self.finds("other_team",
                   "PEs 0-1: shmem_team_sync at @other_team waits .* rest of SHMEM_TEAM_WORLD\n"
                   r"  PE 2: shmem_team_sync at @other_team waits .* team \w+, made at @split\n",
                   "different team")

    def test_source_of_a_non_blocking_put(self):
        self.finds("source_changed", "shmem_quiet at @source_changed: the source of "
                   "shmem_long_put_nbi at @put_nbi has changed.*until after shmem_quiet")
        self.finds("source_freed",
                   "shmem_finalize at .* source of shmem_putmem_signal_nbi .* freed")

    def test_locks(self):
        self.finds("lock_not_held", r"\[PE 2\] shmem_clear_lock at @lock_not_held: this PE does "
                   "not hold the lock lock; only the PE that set")
        self.finds("lock_twice", "shmem_test_lock at @lock_twice: this PE already holds the lock "
                   "lock, taken at @lock_once; locks do not nest")

    def test_dead_handles(self):
        self.finds("dead_team", "shmem_team_sync at @dead_team: the team has been destroyed; ")
        self.finds("dead_context", "long_p at @dead_context: the context has been destroyed; ")

    def test_thread_levels(self):
        self.finds("funneled", "at @second_thread: this is not the thread .* SHMEM_THREAD_FUNNELED")
        self.finds("serialized", "at @second_thread: another thread .* SHMEM_THREAD_SERIALIZED")
        self.finds("private_context", "at @second_thread: .* SHMEM_CTX_PRIVATE to another thread")

    def test_deadlocks(self):
        self.finds("never_sent", "deadlock: every PE is waiting, and nothing is in flight\n"
                   "  PEs 0-1: shmem_barrier_all at @after_never_sent waits for the rest of SHM.*\n"
                   r"  PE 2: shmem_long_wait_until at @never_sent waits until table\[3\] >= 5; its "
                   "value is 4\nLook for")
        self.finds("lock_order",
                   "PE 0: shmem_set_lock at @second_lock waits for the lock second_lock",
                   "PE 2: holding the lock second_lock, taken at @first_lock")
        self.finds("threads_stuck", "PEs 0-2: shmem_long_wait_until_any at",
                   "PEs 0-2: shmem_long_wait_until_all at @wait_for_all waits until element 2 of "
                   "the block allocated at @flags == 0; its value is 1")

    def test_a_deadlock_of_one_pe_and_of_many(self):
        for pes, names in (1, "PE 0"), (20, "PEs 0-19"):
            self.assert_fails(checked("hanging.c", "all_wait", pes=pes),
                              f"deadlock: .*\n  {names}: .* until flag != 0; its value is 0\nLook")


class Places(CheckedTestCase):
    def test_the_line_is_the_programs_own_with_any_compiler_and_options(self):
        pattern = marked("generic_bug.cpp",
                         "shmem_long_put at @generic: .* the global grid::cells,")
        for compiler in filter(shutil.which, ["g++", "clang++"]):
            for options in ["-O0"], ["-O2", "-no-pie"], ["-O2", "-finline-shmem"]:
                with self.subTest(compiler=compiler, options=options):
                    built = program("generic_bug.cpp", "-g", *options, compiler=compiler)
                    self.assert_fails(launch(built, pes=1, env={"SHMEM_CHECK": " On\r"}), pattern)

    def test_with_less_information(self):
        self.assert_fails(launch("--check", program("bugs.c"), "global_overrun", "wrong"),
                          r"at bugs\+0x\w+ \(global_overrun\): .* the global table")
        self.assert_fails(launch("--check", program("bugs.c", "-s"), "heap_overrun", "wrong"),
                          r"at bugs\+0x\w+: 72 bytes")


class Settings(CheckedTestCase):
    def test_off_means_off(self):
        for value in "0", "off", "":
            self.assert_succeeds(launch(program("bugs.c", "-g"), "heap_overrun", "wrong",
                                        env={"SHMEM_CHECK": value}))

    def test_all_pes_must_agree(self):
        result = launch("sh", "-c", 'SHMEM_CHECK=$PMIX_RANK exec "$0" funneled right',
                        program("bugs.c", "-g"))
        self.assert_fails(result, "SHMEM_CHECK.* on every PE or on none")


class Warnings(CheckedTestCase):
    def test_each_tolerated_use_draws_one(self):
        result = checked("unportable.c", "wrong", pes=1)
        expected = [marked("unportable.c", f"at @{mark}: portability warning: {text}")
                    for mark, text in [
                        ("private", "source must be symmetric"),
                        ("overlap", "dest and source must"),
                        ("sync", "pSync must be filled"), ("work", "pWrk must have"),
                        ("stride", "a stride must"), ("align", "alignment must"),
                        ("thread", "a second thread"), ("team", "a team's private contexts")]]
        lines = ".*\n.*".join([*expected, "exit: portability warning: .*shmem_finalize"])
        self.assert_fails(result, rf"\A{SEED_LINE}.*{lines}\n\Z", status=0)
        self.assert_clean(checked("unportable.c", "right", pes=1))


class Lateness(CheckedTestCase):
    def verdict(self, scenario, twin, env=MEMORY):
        races = {"SHMEM_CHECK_RACES": "on" if twin == "right" else "off"}
        result = checked("late.c", scenario, twin, env={**env, **races})
        self.assert_clean(result)
        return result.stdout.strip()

    def test_a_missing_fence_or_quiet_shows(self):
        for scenario in ("put_flag", "atomic_flag", "large_put", "put_signal", "third_party",
                         "two_signals", "sync_only", "other_context", "get_nbi", "fetch_nbi"):
            for env in MEMORY, MIXED:
                with self.subTest(scenario, env=env):
                    # A busy machine may keep the receiver from looking until the data has come.
                    verdicts = (self.verdict(scenario, "wrong", env) for _ in range(8))
                    self.assertIn("missing", verdicts)
                    self.assertEqual(self.verdict(scenario, "right", env), "arrived")

    def test_a_fence_orders_stores_too(self):
        self.assertEqual(self.verdict("store_after_fence", "right"), "arrived")

    def test_a_delayed_put_arrives_by_itself_and_a_loop_does_not_crawl(self):
        for env in MEMORY, MIXED:
            result = checked("late.c", "no_further_call", "right", pes=2, env=env)
            self.assert_clean(result)
            trips = [float(line) for line in result.stdout.split()]
            self.assertGreater(trips[0], 2 * 0.002)
            self.assertLess(min(trips[:2]), 2 * 0.010)
            self.assertLess(statistics.median(trips), 0.002)

    def test_the_printed_seed_repeats_the_order(self):
        def order(seed):
            env = {"SHMEM_CHECK_SEED": seed, "SHMEM_CHECK_RACES": "off"}
            runs = [checked("late.c", "shuffle", "right", pes=1, env=env) for _ in range(5)]
            return statistics.mode(run.stdout for run in runs), runs[0].stderr

        _, said = order("")
        seed = re.match(SEED_LINE, said)[1]
        first, said_again = order(seed)
        self.assertEqual(said_again, said)
        self.assertEqual(order(seed)[0], first)
        self.assertNotEqual(order(str(int(seed) + 1))[0], first)


if __name__ == "__main__":
    unittest.main()
