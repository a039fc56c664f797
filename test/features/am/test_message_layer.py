"""What the message layer promises a whole job. Each flood is of a size that a timer, or a cost that
grew faster than the flood, would take past the time limit."""

import unittest

from job_support import FABRIC, MEMORY, MIXED, TestCase, each_pe, launch
from strict_support import card
from support import marked, program

SOURCE = "message_layer.c"


def hosts(count, **settings):
    return {"SHMEM_VIRTUAL_HOSTS": str(count), **settings}


def job(*scenario, options=(), **details):
    return launch(*options, program(SOURCE, "-g"), *scenario, **details)


class LayerTestCase(TestCase):
    def numbers(self, *scenario, **details):
        result = job(*scenario, **details)
        self.assert_succeeds(result)
        return [int(line) for line in result.stdout.splitlines()]


class Floods(TestCase):
    def test_pollers_do_not_hold_one_up(self):
        for kind in "notices", "messages":
            for env in MEMORY, hosts(5):
                with self.subTest(kind, env=env):
                    self.assert_succeeds(job("flood_beside_pollers", kind, 60000, pes=5, env=env))

    def test_messages_cross_a_barrier(self):
        for rounds, count in (2500, 40), (2, 100000):
            for env in MEMORY, FABRIC:
                with self.subTest(count=count, env=env):
                    self.assert_succeeds(job("messages_across_barriers", rounds, count, env=env))

    def test_posted_receives_are_not_searched(self):
        for env in MEMORY, FABRIC:
            self.assert_succeeds(job("posted_receives", 100000, pes=3, env=env))

    def test_a_starved_pe_takes_in_up_to_its_limit_and_then_reports_the_deadlock(self):
        for path in MEMORY, FABRIC:
            env = {**path, "SHMEM_UNEXPECTED_LIMIT": "8M"}
            self.assert_succeeds(job("starved", 7, pes=3, env=env))
            self.assert_fails(job("starved", 10, pes=3, env=env), marked(
                SOURCE, "deadlock.*\n  PE 0: shmemx_send at @starving waits for PE 1 to receive\n"
                "  PE 1: shmemx_recv at @starved waits for a message from PE 2\n"
                "  PE 1: has reached SHMEM_UNEXPECTED_LIMIT.*\n.*\n.*raise SHMEM_UNEXPECTED_LIMIT"))

    def test_there_is_a_limit_by_default(self):
        self.assert_succeeds(job("starved", 100, pes=3))
        self.assert_fails(job("starved", 140, pes=3), "has reached SHMEM_UNEXPECTED_LIMIT")


class StoppedPe(TestCase):
    def test_it_holds_up_no_fence_signal_or_quiet_for_another(self):
        for env in FABRIC, {**FABRIC, "SHMEM_AGGREGATE": "off"}, card("verbs"), card("cxi"):
            with self.subTest(env=env):
                self.assert_succeeds(job("stopped_pe", 2, 1, pes=3, env=env))

    def test_nor_on_its_own_host(self):
        for stopped, running in (2, 3), (3, 2):
            self.assert_succeeds(job("stopped_pe", stopped, running, pes=4, env=MIXED))


class Resources(LayerTestCase):
    def test_private_contexts_take_no_sockets_and_give_back_their_memory(self):
        self.assert_succeeds(job("private_contexts", pes=8, env=hosts(8),
                                 before=("prlimit", "--nofile=256")))

    def test_a_pe_has_at_most_three_threads(self):
        for env, options in (MEMORY, ()), (MIXED, ()), (MIXED, ("--check",)):
            with self.subTest(env=env, options=options):
                result = job("many_requests", pes=3, options=options,
                             env={**env, "SHMEM_HUGE_PAGES": "on"})
                self.assertEqual((result.returncode, result.stdout), (0, "3\n" * 3), result.stderr)

    def test_scattered_adds_need_sockets_for_hosts_and_not_for_pes(self):
        # A PE that loses its processor after its first add sends that one straight to its target.
        by_host = self.numbers("scatter", pes=32, env=hosts(2))
        self.assertLessEqual(sum(by_host), 2 * len(by_host))
        self.assertLessEqual(max(by_host), 6)
        by_pe = self.numbers("scatter", pes=32, env=hosts(2, SHMEM_AGGREGATE_BY="pe"))
        self.assertGreaterEqual(max(by_pe), 12)

    def test_memory_for_messages_does_not_grow_with_the_neighbours(self):
        few, many = (max(self.numbers("all_talk", pes=pes)) for pes in (4, 40))
        self.assertLess(many, few + 64)

    def test_a_posted_receive_has_the_key_of_a_new_heap_chunk(self):
        self.assert_succeeds(job("receive_from_new_memory", pes=5, env=card("verbs")))


class LongCalls(TestCase):
    def test_a_target_puts_few_together_at_once(self):
        for env in MEMORY, MIXED:
            with self.subTest(env=env):
                result = launch(program("long_calls.c"), "all_to_one", 24, pes=24, env=env,
                                time_limit=200)  # Over 1 GiB goes to a PE among 23 that wait.
                self.assert_succeeds(result)
                self.assertLess(int(result.stdout), 128)

    def test_handlers_may_make_them_to_each_other(self):
        for env in MEMORY, {**MIXED, "SHMEM_DIRECT_CONNECTIONS": "0"}:
            with self.subTest(env=env):
                self.assert_succeeds(
                    launch(program("long_calls.c"), "from_handlers", 10, pes=4, env=env))


class GlobalExit(TestCase):
    def test_it_spreads_as_a_tree_and_every_pe_flushes(self):
        """On a busy machine a relay may be late, and the caller then asks every PE itself."""
        def new_sockets_of_caller():
            result = job("leave", 23, pes=24, env=hosts(24))
            self.assertEqual(result.returncode, 5, result.stderr)
            *lines, last = result.stdout.splitlines()
            self.assertCountEqual(lines, each_pe("was here", 24))
            return int(last)

        self.assertTrue(any(new_sockets_of_caller() <= 2 for _ in range(8)))

    def test_a_relay_that_cannot_flush_still_passes_it_on(self):
        result = job("leave", 5, "locked", pes=6, env=hosts(3))
        self.assertEqual(result.returncode, 5, result.stderr)
        self.assertLessEqual(set(each_pe("was here", 6)[1:]), set(result.stdout.splitlines()))

    def test_many_pes_may_begin_it_at_once(self):
        result = job("leave", 5, pes=20, env=hosts(10))
        self.assertEqual(result.returncode, 5, result.stderr)
        self.assertLessEqual(set(each_pe("was here", 5)), set(result.stdout.splitlines()))


if __name__ == "__main__":
    unittest.main()
